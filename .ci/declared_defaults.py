"""Shows the manual the estimators' defaults, which come from the registry at run time."""

import griffe

from robreg_core import estimators


class DeclaredDefaults(griffe.Extension):
    def on_attribute_instance(self, *, attr: griffe.Attribute, **_: object) -> None:
        if str(attr.value) == "_DECLARED" and attr.parent:
            attr.value = repr(getattr(getattr(estimators, attr.parent.name), attr.name))
