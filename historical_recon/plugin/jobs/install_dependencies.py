from ..algorithm import Job, Results
from ..call import Call
from ..feedback import Feedback
from ..profile import profile_store


def capture(call: Call) -> Job:
    from ...setup.installer import install  # slow to import, and seldom needed

    store, gpu = profile_store(), call.choice("RUNTIME") == "gpu"

    def job(feedback: Feedback) -> Results:
        installed = install(store, gpu, feedback, feedback.qgis.pushConsoleInfo)
        restart = bool(installed and store.loaded_files())
        if not installed:
            feedback.info("QGIS already has every package that the plugin needs.")
        elif restart:
            feedback.warn(f"Installed in {store.root}. Restart QGIS to use the new packages.")
        else:
            store.activate()
            feedback.info(f"Installed in {store.root}. The plugin is ready.")
        return {"INSTALLED": ", ".join(installed), "RESTART": restart}

    return job
