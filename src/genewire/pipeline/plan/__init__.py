"""Turn a config into every job of the workflow, before any job runs. Begin with `build.build_plan`."""
