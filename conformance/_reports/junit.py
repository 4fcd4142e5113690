"""A run as a JUnit file, with one test for each row."""

import xml.etree.ElementTree as ET
from collections import Counter

from conformance._data.results import Results
from conformance._reports.explanation import explain, headline, printable


def document(results: Results) -> bytes:
    root = ET.Element("testsuites")
    suite = ET.SubElement(root, "testsuite", name="pytest", timestamp=results.run.started)
    for row in results.results:
        # As pytest names the same row.
        name = (
            f"{row.case.removesuffix(']')}@{row.backend}]"
            if row.case.endswith("]")
            else f"{row.case}[{row.backend}]"
        )
        module = ".".join(filter(None, (row.family, row.case.partition(".")[0])))
        test = ET.SubElement(
            suite, "testcase", classname=printable(module), name=printable(name), time=str(row.seconds)
        )
        if row.is_new:
            ET.SubElement(test, "failure", message=printable(headline(row))).text = printable(explain(row))
        elif row.mistake:
            ET.SubElement(test, "error", message=printable(row.mistake))
        elif row.diverges:
            causes = ", ".join(sorted({finding.known or "" for finding in row.findings}))
            ET.SubElement(test, "skipped", type="pytest.xfail", message=f"{row.status}, known as {causes}")
        elif row.status != "pass":
            ET.SubElement(test, "skipped", type="pytest.skip", message=printable(headline(row)))
    counts = Counter(child.tag for test in suite for child in test)
    totals = {
        "tests": len(suite),
        "failures": counts["failure"],
        "errors": counts["error"],
        "skipped": counts["skipped"],
    }
    suite.attrib |= {key: str(value) for key, value in (totals | {"time": results.run.seconds}).items()}
    return ET.tostring(root, encoding="utf-8", xml_declaration=True)
