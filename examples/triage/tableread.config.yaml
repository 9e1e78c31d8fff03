workflows:
  triage_ticket: triage.ts
