description: The page draws a chart from a tool call's arguments. The user starts with a suggestion.
steps:
  - user: Chart my spending.
    via: suggestion
  - call: show_chart
    args:
      title: Dollars spent
      bars:
        - { label: Desk lamp, value: 30 }
        - { label: Notebook, value: 8 }
    result: drawn
  - see: { selector: .chart h2, text: Dollars spent }
  - see: { selector: .chart meter, count: 2 }
  - see: { selector: '.chart meter[value="8"][max="30"]' }
  - say: Most of it went on the desk lamp.
