# Deployments for a work pool of type "process" named tsdiff; register.sh applies this file.
# Runs start in the worker's own folder, which holds flows/: there is no code to pull. The worker's
# environment says where stores go and which cluster to use: TSDIFF_RESULTS and TSDIFF_CLUSTER.
name: tsdiff

pull:
  - prefect.deployments.steps.set_working_directory:
      directory: .

definitions:
  work_pool: &pool
    name: tsdiff
    job_variables:
      working_dir: .
      env:
        DO_NOT_TRACK: "1"

deployments:
  - name: sweep
    entrypoint: flows/sweep.py:sweep
    work_pool: *pool

  - name: study
    entrypoint: flows/study.py:study
    work_pool: *pool

  # Each night's store is named after its scheduled time: convergence-2027-03-01-020000.zarr.
  - name: nightly-convergence
    entrypoint: flows/study.py:study
    work_pool: *pool
    parameters:
      name: convergence
    schedules:
      - cron: "0 2 * * *"
        timezone: UTC
        active: false # Switch it on here or in the UI.
