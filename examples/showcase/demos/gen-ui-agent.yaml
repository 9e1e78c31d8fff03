description: The agent keeps one progress list up to date as it works.
steps:
  - user: Check on both of my orders, one at a time.
  - call: report_progress
    args: { steps: [Check order 42, Check order 43], done: 0 }
    result: 0 of 2
  - { call: lookup_order, args: { id: "42" }, result: shipped }
  - call: report_progress
    args: { steps: [Check order 42, Check order 43], done: 1 }
    result: 1 of 2
  - { call: lookup_order, args: { id: "43" }, result: packing }
  - call: report_progress
    args: { steps: [Check order 42, Check order 43], done: 2 }
    result: 2 of 2
  - see: { selector: .progress, count: 1 }
  - see: { selector: .progress .done, count: 2 }
  - say: Both orders are on track.
