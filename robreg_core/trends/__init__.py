"""Trends in time, for one series or millions."""

from robreg_core.trends._trend import trend

__all__ = ["trend"]
