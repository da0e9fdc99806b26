# A run whose process is killed would stay Running for ever. Prefect sends a heartbeat every
# 180 s by default; this marks a run as Crashed when it has missed three.
name: tsdiff-crash-dead-runs
description: Mark a tsdiff run as Crashed when its heartbeats stop.
trigger:
  type: event
  posture: Proactive
  match:
    prefect.resource.id: prefect.flow-run.*
  match_related:
    prefect.resource.role: flow
    prefect.resource.name: tsdiff-*
  for_each: [prefect.resource.id]
  after: [prefect.flow-run.heartbeat]
  expect:
    - prefect.flow-run.heartbeat
    - prefect.flow-run.Completed
    - prefect.flow-run.Failed
    - prefect.flow-run.Cancelled
    - prefect.flow-run.Crashed
  threshold: 1
  within: 600
actions:
  - type: change-flow-run-state
    state: CRASHED
    message: Its heartbeats stopped. What it finished is stored, and a retry resumes.
