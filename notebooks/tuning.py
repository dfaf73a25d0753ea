"""Trying cue phrases and prompts against those in use."""

import marimo

app = marimo.App(width="medium", app_title="Prompt tuning · mind-dag", css_file="workbench.css")


@app.cell
def _():
    import marimo as mo
    from mind_dag.workbench.views import tuning
    from mind_dag.workbench.views.page import PageState, masthead, tabs

    notes, redraw = mo.state({})
    masthead("tuning")
    return PageState, mo, notes, redraw, tabs, tuning


@app.cell
def _(PageState, notes, redraw):
    state = PageState(notes(), redraw)
    state.settle()
    return (state,)


@app.cell
def _(tabs, tuning):
    tab = tabs("Cue phrases", "Prompts")
    cues = tuning.cue_boxes()
    analysis = tuning.analysis_choice()
    options = tuning.trial_options()
    tab
    return analysis, cues, options, tab


@app.cell
def _(analysis, tuning):
    draft, baseline = tuning.prompt_inputs(analysis.value)
    return baseline, draft


@app.cell
def _(analysis, baseline, cues, draft, options, tab, tuning):
    tuning.prompt_form(analysis, baseline, options, draft) if tab.value == "Prompts" else tuning.cue_form(cues)
    return


@app.cell
def _(cues, state, mo, tab, tuning):
    mo.stop(tab.value != "Cue phrases")
    tuning.cue_report(state, **cues.value)
    return


@app.cell
def _(analysis, baseline, state, draft, mo, options, tab, tuning):
    mo.stop(tab.value != "Prompts")
    tuning.prompt_report(state, analysis.value, draft.value, baseline.value, options.value)
    return


if __name__ == "__main__":
    app.run()
