"""Facets beside their turns, verdicts on them, and the thresholds."""

import marimo

app = marimo.App(width="medium", app_title="Extraction quality · mind-dag", css_file="workbench.css")


@app.cell
def _():
    import marimo as mo
    from mind_dag.workbench.views import quality
    from mind_dag.workbench.views.page import PageState, masthead, tabs

    notes, redraw = mo.state({})
    masthead("quality")
    return PageState, mo, notes, quality, redraw, tabs


@app.cell
def _(PageState, notes, redraw):
    state = PageState(notes(), redraw)
    state.settle()
    return (state,)


@app.cell
def _(quality, tabs):
    tab = tabs("Facets", "Thresholds")
    filters = quality.filters()
    sliders = quality.sliders()
    tab
    return filters, sliders, tab


@app.cell
def _(filters, quality, sliders, tab):
    quality.filter_bar(filters if tab.value == "Facets" else sliders)
    return


@app.cell
def _(state, filters, mo, quality, tab):
    mo.stop(tab.value != "Facets")
    quality.facet_list(state, filters.value)
    return


@app.cell
def _(state, mo, quality, sliders, tab):
    mo.stop(tab.value != "Thresholds")
    quality.threshold_report(state, **sliders.value)
    return


if __name__ == "__main__":
    app.run()
