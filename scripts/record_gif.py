"""Record the first episode of each report as one GIF: record_gif.py OUT.gif REPORT.html ...

It needs Playwright for Python, and Chromium on the PATH.
"""

import io
import shutil
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

FRAME_SECONDS, REST_FRAMES = 0.1, 8


def main() -> None:
    out, *reports = map(Path, sys.argv[1:])
    frames = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 720, "height": 900}, reduced_motion="reduce")
        for report in reports:
            page.goto(report.absolute().as_uri())
            for frame in range(int(page.evaluate("episode.seconds") / FRAME_SECONDS) + 1):
                page.evaluate("time => show(clock = time)", frame * FRAME_SECONDS)
                frames.append(Image.open(io.BytesIO(page.locator("#view").screenshot())))
            frames += frames[-1:] * REST_FRAMES
    palette = frames[len(frames) // 4].convert("RGB").quantize(96, Image.Quantize.FASTOCTREE)
    first, *rest = (
        frame.convert("RGB").quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames
    )
    first.save(out, save_all=True, append_images=rest, duration=1000 * FRAME_SECONDS, loop=0)


if __name__ == "__main__":
    main()
