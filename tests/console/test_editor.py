"""The SQL editor: results, charts, downloads and cancelling."""

import csv
import io
import re

from playwright.sync_api import expect

from conftest import ENDLESS_QUERY


def rows_of(download):
    assert download.startswith("\ufeff")
    return list(csv.reader(io.StringIO(download[1:], newline="")))


def test_values_are_exact(console):
    big, precise, long = "9007199254740993", "12345678901234567890.123456789", "é" * 200
    results = console.run(f"SELECT {big} AS n, {precise} AS n, NULL AS none, [{big}] AS list, '{long}' AS long")
    expect(results.get_by_role("cell")).to_have_text([big, precise, "NULL", f"[{big}]", f"{long[:80]}…"])
    assert rows_of(console.download("Download CSV"))[1] == [big, precise, "", f"[{big}]", long]
    results.get_by_role("cell").get_by_role("button").click()
    expect(console.page.get_by_role("dialog")).to_contain_text(long)


def test_formulas_stay_text_in_a_download(console):
    formulas = ["=1+1", "+1+1", "-1+1", "@SUM(A1)", "\t=1", " =1", "＝1", '=HYPERLINK("a","b")']
    plain = ["a=b", "a,=1", "a;=1", "a\n=1"]
    texts = ", ".join(f"'{text}'" for text in formulas + plain)
    expected = [["'=name", "n"], *([f"'{text}", "-5"] for text in formulas), *([text, "-5"] for text in plain)]
    query = f'SELECT unnest([{texts}]) AS "=name", -5 AS n'
    console.run(query)
    assert rows_of(console.download("Download CSV")) == expected
    console.run(f"{query} FROM range(100)")
    assert rows_of(console.download("Download all as CSV")) == expected + expected[1:] * 99


def test_long_result_says_so_and_its_download_is_whole_or_refused(console, demo):
    results = console.run("FROM range(2500)")
    expect(results.get_by_role("note")).to_contain_text("more than the 1,000 rows shown")
    console.press("Next page")
    expect(results.get_by_role("cell").first).to_have_text("100")
    assert rows_of(console.download("Download all as CSV"))[1:] == [[str(n)] for n in range(2500)]

    console.run("CREATE TABLE once AS FROM range(2500); FROM once")
    expect(results.get_by_role("list", name="Messages")).to_contain_text("default.once")
    console.press("Download all as CSV")
    expect(results.get_by_role("alert")).to_contain_text("Nothing was downloaded")
    assert demo[0].value("SELECT count(*) FROM once") == 2500


def test_chart(console):
    results = console.run(
        "FROM (VALUES ('jan', 'tea', 1, 1.50), ('jan', 'oat', 2, 2), ('feb', 'tea', 3, 4)) t(m, p, n, eur)"
    )
    console.press("Chart")
    chart = results.get_by_role("img")
    expect(chart).to_have_accessible_name("eur by m, for tea, oat. jan: 1.50, 2.00; feb: 4.00, NULL")
    results.get_by_label("Y axis").select_option("n")
    results.get_by_label("Split by").select_option("Nothing")
    expect(chart).to_have_accessible_name("n by m. jan: 1; jan: 2; feb: 3")

    def await_bars_in(colour):
        paints = """([canvas, colour]) => new Promise(function look(done) {
          const { data } = canvas.getContext("2d").getImageData(0, canvas.height * 0.7, canvas.width, 1);
          data.join().includes(colour) ? done() : requestAnimationFrame(() => look(done));
        })"""
        console.page.wait_for_function(paints, arg=[chart.element_handle(), colour])

    await_bars_in("11,111,130,255")
    console.press("Dark theme")
    await_bars_in("92,198,216,255")

    console.run("SELECT 'no numbers'")
    expect(results.get_by_role("cell")).to_have_text("no numbers")
    console.press("Chart")
    expect(results).to_contain_text("Nothing to chart")


def test_errors_plans_and_selections(console):
    results = console.run("CREATE SCHEMA fresh;\nSELECT nope FROM gold.revenue")
    expect(results.get_by_role("alert")).to_contain_text("line 2, column 8")
    expect(results).to_contain_text("Created schema fresh")
    expect(console.page.get_by_role("navigation", name="Schemas")).to_contain_text("fresh")

    console.editor.press("Shift+Home")
    console.press("Run selection")
    expect(results).not_to_contain_text("fresh")
    expect(results.get_by_role("alert")).to_contain_text("line 2, column 8")

    expect(console.run("EXPLAIN FROM gold.revenue")).to_contain_text("Files skipped")
    expect(console.run("FROM gold.revenue LIMIT 0")).to_contain_text(re.compile("0 rows.*product.*No rows"))


def test_query_goes_on_behind_other_pages_until_it_is_cancelled_or_the_tab_leaves(console, demo):
    server = demo[1]

    def await_running(count):
        for _ in range(400):
            if f"lochan_running_queries {count}" in server.admin.session.get(f"{console.url}metrics").text:
                return
            console.page.wait_for_timeout(50)
        raise AssertionError(f"{count} queries were to be running")

    results = console.run(ENDLESS_QUERY)
    console.visit("table", name="gold.revenue")
    expect(console.card("Columns")).to_be_visible()
    console.visit("sql")
    expect(results.get_by_role("status")).to_have_text("Running")
    console.press("Cancel")
    expect(results).to_contain_text("Cancelled")
    await_running(0)

    console.press("Run")
    await_running(1)
    console.page.reload()
    await_running(0)
    expect(console.editor).to_have_text(ENDLESS_QUERY)
