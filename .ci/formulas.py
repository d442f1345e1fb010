"""A hook of MkDocs that sets formulas in GitHub's syntax as MathML, which needs no script."""

import html
import re

from latex2mathml.converter import convert

_BLOCK = re.compile(r'<pre[^>]*><code class="language-math">(.*?)</code></pre>', re.DOTALL)
_INLINE = re.compile(r"\$<code>([^<]*)</code>\$")


def on_page_content(content: str, **_: object) -> str:
    content = _INLINE.sub(lambda match: convert(html.unescape(match[1])), content)
    return _BLOCK.sub(
        lambda match: f"<p>{convert(html.unescape(match[1]), display='block')}</p>", content
    )
