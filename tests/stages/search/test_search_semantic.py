"""Search by meaning, with the real model."""

import os
import shutil
import socket
import subprocess
import sys
from importlib.util import find_spec

import pytest
from support import write

from mind_dag import Mind
from mind_dag.settings.config import Search
from mind_dag.stages.search import embedding, encoders, ranking, vector_folder
from mind_dag.stages.search.model import download, local_folder
from mind_dag.store import Store

TEXTS = (
    "The customer was charged twice for one order",
    "Our puppy chewed through the network cable",
    "Bump the compiler to the latest release",
    "The page takes ages to appear on phones",
)


@pytest.fixture(scope="module")
def model_folder():
    return local_folder(Search()) or download(Search(), print)


@pytest.fixture
def session(world, project, model_folder):
    for day, text in enumerate(TEXTS):
        session = world.session(project, day).user(text)
    world.init(project)
    return session


def best(query, **options):
    return [hit.text for hit in Mind().search(query, limit=1, kind="event", **options)]


def unembedded(world):
    return world.column("select distinct item_id from search_index anti join embeddings using (item_id, text_hash)")


def run(script, **environment):
    command = [sys.executable, "-c", script]
    return subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)


def test_meaning_is_found_with_no_word_in_common_and_no_network(world, session, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *arguments: pytest.fail("the network was used"))
    assert best("duplicate payment") == [] and not world.rows("from embeddings")
    assert world.mind("search", "puppy").stderr.count("by words only") == 1
    assert "Downloading" not in world.mind("index").stderr
    assert best("duplicate payment") == [TEXTS[0]] and best("slow mobile website") == [TEXTS[3]]
    assert best("duplicate payment", semantic=False) == best("medieval poetry") == unembedded(world) == []
    lengths = "select distinct model, len(vector), round(list_dot_product(vector, vector), 2) from embeddings"
    assert world.rows(lengths) == [(Search().model, 384, 1.0)]

    untouched = world.file_times()
    script = (
        "import sys; from mind_dag import Mind\n"
        "heavy = lambda: sorted({'polars', 'duckdb', 'numpy', 'tantivy', 'huggingface_hub'} & set(sys.modules))\n"
        "Mind().index(); print(heavy()); print(Mind().search('a dog')[0].text, heavy())"
    )
    assert run(script).stdout == f"[]\n{TEXTS[1]} ['numpy', 'tantivy']\n"
    assert world.file_times() == untouched
    assert not list(world.home.rglob("*onnxruntime*")), "its telemetry keeps a queue of events"


def test_filters_hold_for_meaning_too(world, session, monkeypatch):
    Mind().index()
    since = Mind().search("puppy")[0].ts
    for listed in (1000, 0):
        monkeypatch.setattr(ranking, "_LISTED", listed)
        assert best("a dog", since=since) == [TEXTS[1]] and best("a dog", until=since) == []


def test_new_turns_are_found_before_and_after_they_are_embedded(world, session):
    Mind().index()
    session.user("Somebody spilled coffee on the keyboard")
    world.index()
    assert best("coffee keyboard") == ["Somebody spilled coffee on the keyboard"] != best("hot drink accident")
    Mind().index()
    assert best("hot drink accident") == ["Somebody spilled coffee on the keyboard"]

    gradual = Mind().search("broken hardware"), world.tables()["embeddings"]
    with Store(world.mind_home).write() as transaction:
        del transaction.manifest.tables["embeddings"]
    Mind().index(full=True)
    assert (Mind().search("broken hardware"), world.tables()["embeddings"]) == gradual


def test_a_killed_run_keeps_memories_and_the_newest_and_resumes(world, session, monkeypatch):
    session.user("Always run the linter before you commit.")
    world.index()
    everything = world.column("select count(distinct (item_id, text_hash)) from search_index")[0]
    script = """if True:
        import os
        from mind_dag import Mind
        from mind_dag.stages.search import embedding
        commit, embedding.COMMIT_SECONDS = embedding.commit_vectors, -1
        def until_killed(run, model, vectors):
            commit(run, model, vectors)
            if run.store.snapshot().rows("embeddings") >= %d:
                os._exit(9)
        embedding.commit_vectors = until_killed
        Mind().index()"""
    assert run(script % (everything - 2)).returncode == 9
    # An event with a facet's very words has its vector along with the facet.
    plain = "text_hash not in (select text_hash from search_index where kind <> 'event')"
    oldest = world.column(f"select item_id from search_index where {plain} order by ts limit 2")
    assert sorted(unembedded(world)) == sorted(oldest)

    asked, text = [], encoders.Encoder.text

    def watched(encoder, words):
        with Store(world.mind_home).sole("writer") as unlocked:
            asked.append(unlocked)
        return text(encoder, words)

    monkeypatch.setattr(encoders.Encoder, "text", watched)
    monkeypatch.setattr(embedding, "allowed_cores", lambda: 1)
    Mind().index()
    assert asked == [True, True] and world.column("select count(*) from embeddings") == [everything]


def test_a_vector_goes_with_its_text(world, project, session):
    notes = write(project / ".mind" / "MEMORY.md", "- Learned that beetles eat the wiring\n")
    Mind().index()
    assert Mind().search("insects", kind="entity")
    before = world.column("select count(*) from embeddings")[0]
    notes.unlink()
    world.index()
    assert world.column("select count(*) from embeddings") == [before - 2]
    assert sum(path.stat().st_size for path in vector_folder(world.mind_home).iterdir()) == (before - 2) * (384 + 12)


def test_damaged_vector_files_are_never_used(world, session):
    Mind().index()
    expected = Mind().search("duplicate payment")
    (copy,) = vector_folder(world.mind_home).iterdir()
    content = copy.read_bytes()
    copy.write_bytes(bytes(len(content)))
    assert Mind().search("duplicate payment") == expected
    world.index()
    assert copy.read_bytes() == content

    shutil.rmtree(world.mind_home / "search")
    write(Store(world.mind_home).snapshot().files("embeddings")[0], "not Parquet")
    result = run("from mind_dag.cli.app import mind; mind(['search', 'puppy'])")
    assert TEXTS[1] in result.stdout and "by words only" in result.stderr
    Mind().index()
    assert Mind().search("duplicate payment") == expected


def test_another_model_replaces_every_vector(world, session, model_folder, tmp_path):
    Mind().index()
    models = "select model, count(*) from embeddings group by model"
    before = world.rows(models)
    world.configure(f"[search]\nmodel = '{tmp_path / 'copy'}'\n")
    assert "is not the full path of a folder" in world.mind("index").stderr
    shutil.copytree(model_folder, tmp_path / "copy")
    assert best("duplicate payment") == [] and world.rows(models) == before
    Mind().index()
    assert world.rows(models) == [(str(tmp_path / "copy"), before[0][1])] and best("duplicate payment") == [TEXTS[0]]

    write(tmp_path / "copy" / "onnx" / "model_quantized.onnx", "other weights under the same name")
    assert best("duplicate payment") == [] and "cannot load" in world.mind("index").stderr


def test_without_the_model_words_still_work(world, session, tmp_path):
    script = "from mind_dag.cli.app import mind\nfor line in %r: mind(line.split(), standalone_mode=False)"
    offline = {"HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    assert "Downloading" not in run(script % (["index --no-embed --full"],), **offline).stderr
    result = run(script % (["index", "search puppy"],), **offline)
    assert result.returncode == 0 and TEXTS[1] in result.stdout
    assert result.stderr.index("Downloading the embedding model") < result.stderr.index("cannot download")
    assert result.stderr.count("Searched by words only") == 1


@pytest.mark.skipif(not (find_spec("transformers") and find_spec("torch")), reason="needs the transformers extra")
def test_the_transformers_engine_agrees_with_onnx(world, session):
    Mind().index()
    quantised = dict(world.rows("select item_id, vector from embeddings"))
    world.configure('[search]\nengine = "transformers"\nmodel = "sentence-transformers/all-MiniLM-L6-v2"\n')
    Mind().index()
    exact = dict(world.rows("select item_id, vector from embeddings where model like 'sentence-%'"))
    assert exact.keys() == quantised.keys() and exact != quantised
    assert all(sum(a * b for a, b in zip(exact[item], quantised[item], strict=True)) > 0.95 for item in exact)
    assert best("duplicate payment") == [TEXTS[0]]
