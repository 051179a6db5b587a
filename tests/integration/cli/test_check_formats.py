"""`wsdist check` on files that have the shapes of public data sets, and on workbooks."""

import json
import os
import zipfile

import pytest

from conftest import ROOT

CASES = ROOT / "tests/data/cases"


def run_check(wsdist, *arguments, code=0):
    return json.loads(wsdist("check", "--json", *arguments, code=code).stdout)


@pytest.mark.parametrize(
    ("name", "pair_count", "slots"),
    [
        ("acts-ampersand.txt", 0, ["inform/boat", "inform/pier", "inform/fare"]),
        ("acts-ampersand.csv", 4, ["inform/boat", "inform/fare"]),
        ("bio-tags.tsv", 3, ["intent", "boat", "day", "pier"]),
        ("da-key.jsonl", 3, ["inform/boat", "inform/fare", "?request/pier"]),
        ("entity-spans.jsonl", 3, ["intent", "boat", "day"]),
        ("fenced.jsonl", 4, ["boat", "pier", "fare"]),
        ("inline-slots.jsonl", 3, ["intent", "boat", "day"]),
        ("intent-tree.tsv", 3, ["IN:BOOK_FERRY/SL:PIER", "IN:GET_TIMES"]),
        ("intents.yml", 3, ["intent", "boat", "day"]),
        ("references-as-list.csv", 8, ["boat", "pier", "fare"]),
        ("target-and-references.jsonl", 8, ["boat", "pier", "fare"]),
        ("tree-text-first.tsv", 2, ["inform/day", "inform/boat"]),
        ("triples.jsonl", 4, ["triple/subject", "triple/relation", "triple/object"]),
        ("wrapped-rows.json", 4, ["boat", "pier", "fare"]),
    ],
)
def test_reads_pairs_and_slots(wsdist, name, pair_count, slots):
    report = run_check(wsdist, CASES / name)
    assert (report["pairs"], list(report["slots"])) == (pair_count, slots)


def test_an_empty_string_omits_its_slot(wsdist):
    report = run_check(wsdist, CASES / "empty-strings.jsonl")
    assert report["slots"]["bikes"] == {"yes": 1, "no": 1}


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("bar-slots.tsv", "an MR in a supported syntax: slot[value]"),
        ("query-and-tree.tsv", 'column 2 is not an MR: the words "Hello, any boats on Friday'),
    ],
)
def test_an_unknown_format_gives_one_message(wsdist, name, message):
    [error] = wsdist("check", CASES / name, code=2).stderr.splitlines()
    assert message in error
    assert "--input_format" in error


def test_rows_above_the_header_are_bad_rows(wsdist, tmp_path):
    lines = sorted((ROOT / "examples/plants.csv").read_text().splitlines(), key=str.upper)
    (tmp_path / "sorted.csv").write_text("\n".join(lines))
    report = run_check(wsdist, "sorted.csv", code=2)
    assert report["pairs"] + len(report["bad_rows"]) == 24
    assert "above the header" in report["bad_rows"][0]["cause"]


def test_accepts_a_path_that_is_not_utf8(wsdist, tmp_path):
    name = os.fsdecode(b"caf\xe9.csv")
    (tmp_path / name).write_text("id,name,text\n1,Tor,Try Tor.\n")
    process = wsdist.start("check", name, errors="replace")
    stdout, _ = process.communicate()
    assert process.returncode == 0
    assert "pairs     1" in stdout


def test_a_flag_applies_to_the_file_that_has_the_column(wsdist, tmp_path):
    (tmp_path / "test.csv").write_text("mr,wording\nboat[Auk],Take the Auk.\n")
    command = ("check", CASES / "ferries-test.csv", "--test", "test.csv")
    assert "--text_column" in wsdist(*command, code=2).stderr
    assert wsdist(*command, "--text_column", "wording").stderr == ""


def test_shows_inferred_and_declared_types(wsdist, public_data, tmp_path):
    file = public_data / "bikes/labeled.csv"
    expected = {"name": "open", "price": "number", "extras": "list", "warranty": "boolean"}
    report = run_check(wsdist, file)
    assert report["types"].items() >= {**expected, "type": "categorical"}.items()
    assert not any("," in value for value in report["slots"]["extras"])
    (tmp_path / "types.csv").write_text("slot,type\nextras,categorical\ntype,open\n")
    report = run_check(wsdist, file, "--schema", "types.csv")
    assert report["types"].items() >= {"extras": "categorical", "type": "open"}.items()
    assert "lights, mudguards" in report["slots"]["extras"]


@pytest.mark.parametrize(
    ("name", "pair_count", "slot", "value"),
    [
        ("snips/train_GetWeather.json", 300, "country", "France"),
        ("snips/validate_RateBook.json", 100, "intent", "RateBook"),
        ("xsid/de.valid.conll", 300, "datetime", "heute"),
        ("xsid/en.test.conll", 500, "intent", "weather/find"),
        ("cs-restaurant/test.csv", 842, "inform/name", "Ananta"),
    ],
)
def test_reads_public_data_as_published(wsdist, public_data, name, pair_count, slot, value):
    report = run_check(wsdist, public_data / name)
    assert report["pairs"] == pair_count
    assert value in report["slots"][slot]


def write_workbook(path, sheets):
    """Writes the XML of each sheet in `sheets`, with two shared strings and a currency style."""
    relationship = '<Relationship Id="{0}" Type="http://x/{1}" Target="{0}.xml"/>'.format
    parts = {
        "workbook": '<workbook xmlns:r="r"><sheets>'
        + "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
        + "</sheets></workbook>",
        "strings": '<sst><si><t>text</t></si><si><r><t xml:space="preserve">Moon </t></r>'
        "<r><t>Fern</t></r><rPh><t>x</t></rPh></si></sst>",
        "styles": '<styleSheet><numFmts><numFmt numFmtId="164" formatCode="£#,##0"/></numFmts>'
        '<cellXfs><xf numFmtId="0"/><xf numFmtId="164"/></cellXfs></styleSheet>',
        **{name: f"<worksheet>{xml}</worksheet>" for name, xml in sheets.items()},
    }
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, xml in parts.items():
            archive.writestr(f"xl/{name}.xml", xml)
        archive.writestr(
            "xl/_rels/workbook.xml.rels",
            f"<Relationships>{relationship('strings', 'sharedStrings')}"
            f"{relationship('styles', 'styles')}"
            f"{''.join(relationship(name, 'worksheet') for name in sheets)}</Relationships>",
        )


def format_text_cell(reference, text):
    return f'<c r="{reference}" t="inlineStr"><is><t>{text}</t></is></c>'


PLANTS = f"""<sheetData>
<row r="1">{format_text_cell("B1", "Our plants")}</row>
<row r="3">{format_text_cell("B3", "name")}{format_text_cell("C3", "price")}
  {format_text_cell("D3", "safe")}<c r="E3" t="s"><v>0</v></c></row>
<row r="4"><c r="B4" t="s"><v>1</v></c><c r="C4" s="1"><v>1095</v></c><c r="D4" t="b"><v>1</v></c>
  <c r="E4" t="str"><f>B4</f><v>Moon Fern is "safe".</v></c></row>
<row r="5">{format_text_cell("B5", "Ivy")}<c r="C5"><v>4.5</v></c>
  {format_text_cell("E5", "Ivy")}</row>
<row r="6">{format_text_cell("B6", "Yew")}<c r="C6" t="e"><v>#N/A</v></c></row>
</sheetData><mergeCells><mergeCell ref="D4:D5"/></mergeCells>"""
NOTES = f'<sheetData><row r="1">{format_text_cell("A1", "Ask Jo")}</row></sheetData>'


def test_reads_a_workbook_as_it_is_displayed(wsdist, tmp_path):
    write_workbook(tmp_path / "plants.xlsx", {"Notes": NOTES, "Plants": PLANTS})
    report = run_check(wsdist, "plants.xlsx", code=2)
    assert report["slots"] == {
        "name": {"Ivy": 1, "Moon Fern": 1},
        "price": {"4.5": 1, "£1,095": 1},
        "safe": {"yes": 2},
    }
    assert report["bad_rows"] == [{"line": 6, "cause": "column 3 holds #N/A"}]
    assert 'ignored the sheet "Notes"' in report["warnings"][0]


def test_several_sheets_of_data_need_a_choice(wsdist, tmp_path):
    file = tmp_path / "plants.xlsx"
    write_workbook(file, {"Train": PLANTS, "Test": PLANTS})
    assert "--input_format=xlsx:NAME" in wsdist("check", file, code=2).stderr
    report = run_check(wsdist, file, "--input_format=xlsx:test", "--skip_bad_rows")
    assert report["format"].startswith('Excel sheet "Test"')
    file.write_bytes(file.read_bytes()[:-40])
    assert "corrupt or truncated" in wsdist("check", file, code=2).stderr
