"""Writes api.md from the docstrings."""

import inspect
from pathlib import Path

import kinesep as ks
from kinesep_dashboard import Explorer, export, views

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# Python reference

Every public name, by task. `help(ks.separate)` and the like give each one's parameters with
their units, what it returns, and an example. [Python](python.md) is the guide.
"""
TASKS = {
    "Open a study": """read read_mask read_map read_input read_blood read_events hint_name
        as_sequence
        upright join_runs is_tomographic pixel_size sides""",
    "Fit": "separate iterate cost_warning warm_up METHODS DEFAULT_METHOD Method Option",
    "Read and edit a result": """fitted corrected outcome is_signed source_names name_sources
        merge_sources remove_sources polygon_mask roi_curve source_curves""",
    "Tune and judge": """sweep iterate_sweep align differing_settings singular_values residuals
        stability score paired_comparison""",
    "Renal quantities": """find_kidneys propose_roles renal_curves renal_table renal_frames renogram
        split_function RESEARCH_USE""",
    "PET quantities": """
        pet_kinetics PET_MODELS patlak logan scale_input BLOOD_KINDS parent_plasma holds_the_bolus
        one_tissue two_tissue srtm reference_logan suvr""",
    "DCE and liver quantities": "dce_kinetics concentration tofts parker liver_uptake Findings",
    "fMRI": """read_confounds spectra task_regressor task_design task_correlation propose_noise
        mark_noise cleaned save_labels""",
    "Groups and connectivity": """separate_group dual_regression regional_time_courses
        dynamic_connectivity sliding_windows dynamics_p_value connectivity_patterns
        connectivity_states state_table""",
    "Save and repeat": """save load save_maps RESULT_FORMATS save_table save_text
        Workspace save_workspace
        load_workspace WORKSPACE_SUFFIX settings_of as_python as_command run_cohort""",
    "Errors and warnings": """InputError ChoiceNeeded TimingError UnsuitableMethod
        ConvergenceWarning SlowFitWarning""",
}
CONSTANTS = {
    "ks.METHODS": "Every `Method`, by name.",
    "ks.DEFAULT_METHOD": "The method that is used where none is named.",
    "ks.RESEARCH_USE": "The sentence that goes with every table of quantities.",
    "ks.PET_MODELS": "The models of `pet_kinetics`, and what each needs.",
    "ks.BLOOD_KINDS": "What `scale_input` can be told of its samples.",
    "ks.RESULT_FORMATS": "The endings that `save` takes, with what each holds.",
    "ks.WORKSPACE_SUFFIX": "The ending of a workspace's name.",
    "ks.phantoms.EXAMPLES": "The dashboard's examples, by their labels.",
}


def sections():
    found = {
        task: {f"ks.{name}": getattr(ks, name) for name in names.split()}
        for task, names in TASKS.items()
    }
    found["Phantoms"] = _members("ks.phantoms", ks.phantoms)
    found["In `kinesep_dashboard`"] = {
        "Explorer": Explorer,
        **_members("views", views),
        **_members("export", export),
    }
    return found


def _members(prefix, module):
    return {f"{prefix}.{name}": getattr(module, name) for name in module.__all__}


def _row(name, member):
    summary = CONSTANTS.get(name) or inspect.getdoc(member).splitlines()[0]
    if inspect.isfunction(member):
        parameters = inspect.signature(member).parameters.values()
        needed = [p.name for p in parameters if p.default is p.empty and p.kind != p.VAR_KEYWORD]
        name += f"({', '.join(needed + ['…'] * (len(needed) < len(parameters)))})"
    return f"| `{name}` | {summary} |\n"


def page():
    return INTRODUCTION + "".join(
        f"\n## {task}\n\n| Name | Summary |\n|---|---|\n"
        + "".join(_row(*entry) for entry in members.items())
        for task, members in sections().items()
    )


if __name__ == "__main__":
    PAGE.write_text(page(), "utf-8")
