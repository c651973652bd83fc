"""Measures a page in the browser, as a reader would find it on a desk and on a phone."""

WIDTHS = (1280, 390)
_FAULTS = """() => {
  const faults = [], walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const words = new Map();
  while (walker.nextNode()) {
    const node = walker.currentNode, element = node.parentElement, text = node.data.trim();
    if (!text || element.closest("script, table")) continue;
    const zoom = element.getScreenCTM?.().a ?? 1;
    if (zoom * parseFloat(getComputedStyle(element).fontSize) < 12) faults.push(`tiny: ${text}`);
    const range = document.createRange(), figure = element.closest(".chart") ?? element;
    const frame = element.closest(".panel, body"), scroller = element.closest(".named");
    const left = frame.getBoundingClientRect().left;
    const right = left + (scroller ? scroller.scrollWidth : frame.clientWidth);
    range.selectNode(node);
    if (!words.has(figure)) words.set(figure, []);
    for (const box of range.getClientRects()) {
      if (box.left < left - 1 || box.right > right + 1) faults.push(`clipped: ${text}`);
      // A line's box is taller than its letters, by a third in some fonts.
      for (const [other, name, owner, otherScroller] of words.get(figure)) {
        const across = Math.min(box.right, other.right) - Math.max(box.left, other.left);
        const down = Math.min(box.bottom, other.bottom) - Math.max(box.top, other.top);
        const isHidden = (scroller || otherScroller) && scroller != otherScroller;
        if (owner != node && !isHidden && across > 1 && down > 5)
          faults.push(`overlap: ${text} and ${name}`);
      }
      words.get(figure).push([box, text, node, scroller]);
    }
  }
  for (const scroller of document.querySelectorAll(".scroll:has(table)")) {
    const frame = scroller.getBoundingClientRect();
    const title = scroller.parentElement.querySelector("h3").innerText;
    const paper = [...scroller.querySelectorAll("th")].find(cell => cell.innerText == "paper");
    if (paper?.getBoundingClientRect().right > frame.right + 1) faults.push(`no paper: ${title}`);
    scroller.scrollLeft = scroller.scrollWidth;
    const first = scroller.querySelector("td").getBoundingClientRect();
    if (first.left < frame.left - 1 || (scroller.scrollLeft && first.width > frame.width / 2))
      faults.push(`first column: ${title}`);
    scroller.scrollLeft = 0;
  }
  if (document.documentElement.scrollWidth > innerWidth) faults.push("the page scrolls sideways");
  return faults;
}"""


def layout_faults(page):
    """Text that is tiny, clipped or overlapped, and tables that lose a column that matters."""
    faults = []
    for width in WIDTHS:
        page.set_viewport_size({"width": width, "height": 800})
        faults += [f"at {width}: {fault}" for fault in page.evaluate(_FAULTS)]
    return faults
