"""The search index and the embedding model. Nothing is downloaded or rebuilt."""

from collections.abc import Iterator

from mind_dag.admin.doctor.findings import Check, Finding, Subject, ok, warning
from mind_dag.stages.search.inventory import index_files, is_current, is_readable, read_inventory
from mind_dag.stages.search.model import ModelUnavailable, local_folder, model_id, require_engine


def lexical_index(subject: Subject) -> Iterator[Finding]:
    if not (subject.snapshot and (items := subject.snapshot.rows("search_index"))):
        return
    if is_current(subject.home, subject.snapshot):
        yield ok(f"Search index holds {items:,} items")
    elif is_readable(read_inventory(subject.home), index_files(subject.home)):
        yield warning("The search index is behind the tables", "Run `mind index`.")
    else:
        yield warning("The search index is missing or damaged", "`mind index` or the next search makes it again.")


def embeddings(subject: Subject) -> Iterator[Finding]:
    """Being without them is no fault: `--no-embed` asks for just that."""
    if not (subject.run and subject.snapshot):
        return
    settings = subject.run.config.search
    if not settings.semantic:
        yield ok("Search is by words only (search.semantic = false)")
        return
    try:
        require_engine(settings)
        if not (folder := local_folder(settings)):
            yield ok(f"Search is by words only until `mind index` downloads {settings.model}")
            return
        from mind_dag.stages.search.embedding import missing
        from mind_dag.stages.search.encoders import warm_encoder

        warm_encoder(settings, folder, model := model_id(settings, folder)).query("Does it run?")
    except ModelUnavailable as error:
        yield warning(str(error), "Put that right, or change [search] in config.toml. Search by words still works.")
        return
    left = missing(subject.snapshot, model).height
    state = f"{left:,} items are left for `mind index` to embed" if left else "nothing is left to embed"
    yield ok(f"Embedding model {settings.model} works, and {state}")


CHECKS: list[Check] = [lexical_index, embeddings]
