import pytest

from mind_dag.core.stemming import stem


@pytest.mark.parametrize(
    "forms",
    [
        "commit commits committed committing",
        "copy copies copied copying",
        "validate validates validated validating",
        "dependency dependencies",
        "exception exceptions",
        "use uses used using",
        "time times timing",
        "500 500s",
        "install installs installed",
        "name named",
        "user users user's",
        "register registers registered",
        "тест тесты тестами",
    ],
)
def test_inflections_share_a_stem(forms):
    assert len(set(map(stem, forms.split()))) == 1


@pytest.mark.parametrize(
    "pair",
    [
        "except exception",
        "additional additionally",
        "strict strictly",
        "local locally",
        "option optional",
        "import important",
        "utility utilize",
        "not note",
    ],
)
def test_other_words_from_one_root_stay_apart(pair):
    assert len(set(map(stem, pair.split()))) == 2
