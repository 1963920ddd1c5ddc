"""The wording of a verdict follows from its summary."""

from lattice_tools.records import recorded
from lattice_tools.report.verdict import verdict


def test_only_a_classifier_that_uses_colour_is_advised_to_drop_it():
    def is_advised(summary):
        return any("--no-colour" in finding.advice for finding in verdict(summary))

    leaves = recorded("report-leaves")
    assert is_advised(leaves) and not is_advised(leaves | {"in grey": None})
