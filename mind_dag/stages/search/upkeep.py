"""What follows the two search stages. With nothing new it reads a few small files, and imports nothing heavy."""

from mind_dag.stages.run import Run
from mind_dag.stages.search.copies import EMBEDDED, are_current, embedded_stamp, write_copies
from mind_dag.stages.search.inventory import is_current
from mind_dag.stages.search.model import ModelUnavailable, download, local_folder, model_id, require_engine


def reconcile_index(run: Run) -> None:
    """The index lies outside the store, so it may be behind, damaged or gone though no table has changed."""
    if not is_current(run.home, run.store.snapshot()):
        from mind_dag.stages.search.indexing import update

        with run.store.write() as transaction:
            update(run.home, transaction)


def embed(run: Run) -> None:
    settings = run.config.search
    if not are_current(run.home, run.store.snapshot()):
        with run.store.write() as transaction:
            write_copies(run.home, transaction)
    if not (run.embed and settings.semantic and run.store.snapshot().rows("search_index")):
        return
    try:
        require_engine(settings)
        folder = local_folder(settings) or download(settings, run.reporter.warn)
        model, snapshot = model_id(settings, folder), run.store.snapshot()
        if snapshot.manifest.stamps.get(EMBEDDED) != embedded_stamp(snapshot, model):
            from mind_dag.stages.search.embedding import embed_missing

            embed_missing(run, folder, model)
    except ModelUnavailable as error:
        run.reporter.warn(f"Search is by words only: {error}")
