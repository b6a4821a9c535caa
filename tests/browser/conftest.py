"""Pages in Chromium. These need the `chromium` program and the `playwright` package."""

import shutil

import pytest


@pytest.fixture(scope="package")
def browser():
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium")):
        pytest.skip("install chromium")
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a Report, a page's text or its file. It must raise no error and fetch only videos."""
    permissions = ["clipboard-read", "clipboard-write"]
    context, faults = browser.new_context(offline=True, permissions=permissions), []
    page = context.new_page()
    page.on("pageerror", lambda error: faults.append(error.stack))
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))

    def check(request):
        if not (request.url.startswith("file:") and request.resource_type in ("document", "media")):
            faults.append(request.url)

    page.on("request", check)

    def opened(source, *, motion="reduce", width=1200):
        path = tmp_path / "page.html"
        if isinstance(source, str):
            path.write_text(source, encoding="utf-8")
        elif hasattr(source, "save"):
            source.save(path)
        else:
            path = source.absolute()
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(reduced_motion=motion)
        page.goto(path.as_uri())
        return page

    yield opened
    context.close()
    assert not faults
