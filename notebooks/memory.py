"""What agents are told and why, what is left out, and the history behind it."""

import marimo

app = marimo.App(width="medium", app_title="Memory · mind-dag", css_file="workbench.css")


@app.cell
def _():
    import marimo as mo
    from mind_dag.workbench.views import history, memory
    from mind_dag.workbench.views.page import PageState, masthead, tabs

    notes, redraw = mo.state({})
    masthead("memory")
    return PageState, history, memory, mo, notes, redraw, tabs


@app.cell
def _(PageState, notes, redraw):
    state = PageState(notes(), redraw)
    state.settle()
    return (state,)


@app.cell
def _(history, memory, tabs):
    tab = tabs("Told", "Left out", "Repeated", "Conflicts", "Calendar", "Search", "SQL")
    project = memory.project_choice()
    search = history.search_box()
    sql = history.sql_box()
    memory.top_bar(tab, project)
    return project, search, sql, tab


@app.cell
def _(history, search, sql, tab):
    {"Search": history.search_bar(search), "SQL": sql}.get(tab.value)
    return


@app.cell
def _(state, memory, mo, project, tab):
    mo.stop(tab.value != "Told")
    memory.what_is_delivered(state, project.value)
    return


@app.cell
def _(state, memory, mo, project, tab):
    mo.stop(tab.value != "Left out")
    memory.what_is_left_out(state, project.value)
    return


@app.cell
def _(state, memory, mo, project, tab):
    mo.stop(tab.value != "Repeated")
    memory.what_is_repeated(state, project.value)
    return


@app.cell
def _(state, memory, mo, project, tab):
    mo.stop(tab.value != "Conflicts")
    memory.conflicts(state, project.value)
    return


@app.cell
def _(state, history, mo, project, tab):
    mo.stop(tab.value != "Calendar")
    history.days(state, project.value)
    return


@app.cell
def _(state, history, mo, project, search, tab):
    mo.stop(tab.value != "Search")
    history.hits(state, project.value, search.value)
    return


@app.cell
def _(state, history, mo, sql, tab):
    mo.stop(tab.value != "SQL")
    history.sql_result(state, sql.value)
    return


if __name__ == "__main__":
    app.run()
