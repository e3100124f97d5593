"""The HTML report and the notebook fragment, rendered in Chromium."""

import pytest
from reports.result_factories import FLAGGED, MARKUP, MARKUP_RESULTS, create_check_result, render_bytes


@pytest.fixture
def open_report(page, tmp_path):
    def open_results(results):
        (path := tmp_path / "report.html").write_bytes(render_bytes(results, format="html"))
        page.goto(path.as_uri())
        return path.as_uri()

    return open_results


def test_user_markup_is_escaped_and_no_resource_is_loaded(page, open_report):
    report_url = open_report(MARKUP_RESULTS)
    assert page.locator("script, img").count() == 0
    assert page.locator("h2").all_text_contents() == [MARKUP] * 5
    assert page.requested_urls == [report_url]


def test_rows_expand_and_filter_at_phone_width(page, open_report):
    page.set_viewport_size({"width": 320, "height": 640})
    open_report([create_check_result("W" * 300), FLAGGED])
    assert not page.get_by_text("One.").is_visible()
    for summary in page.locator("summary").all():
        summary.press("Enter")
    assert page.get_by_text("One.").is_visible()
    colours = page.locator(".bad ol li").evaluate_all("rows => rows.map(row => getComputedStyle(row).backgroundColor)")
    first_alpha, second_alpha, third_alpha = (float(colour.rpartition("/")[2].rstrip(")")) for colour in colours)
    assert first_alpha < third_alpha < second_alpha
    assert page.evaluate("document.documentElement.scrollWidth") <= 320
    page.get_by_label("1 No mismatch found").uncheck()
    assert [row.is_visible() for row in page.locator("article").all()] == [True, False]


def test_report_of_200_articles_has_one_line_per_row(page, open_report):
    open_report([FLAGGED] * 200)
    assert page.locator("article").first.bounding_box()["height"] < 45
    assert page.evaluate("document.documentElement.scrollHeight") < 9_000


def test_notebook_fragment_does_not_style_the_host_page(page):
    host_html = '<div id="host"><h2>Title</h2><p class="aside score">Text</p><figure><svg></svg></figure></div>'
    script = "elements => elements.map(element => [getComputedStyle(element).color, element.getBoundingClientRect()])"
    page.goto("about:blank")
    page.set_content(host_html)
    expected_styles = page.locator("#host *").evaluate_all(script)
    page.set_content(host_html + FLAGGED._repr_html_())
    assert page.locator("#host *").evaluate_all(script) == expected_styles
    assert page.locator(".story mark").is_visible()
