gamma: 0.99
objective: cost
start:
  "yes": {"no": 0.25}
  "*": 0.75
states: ["YES", alone, "yes", "007", "null", "a,b", "1e3", "=1+1", "'=1+1", "*", "<<", "3.0", 3, -1, "# x", "a: \"b\"\nc", état, state]
actions: [unused, "=1+1", "'=1+1", "*", "<<", "3.0", 3, -1, "# x", "a: \"b\"\nc", état, state, "yes", "null", "1e3", "007", "a,b", "no"]
terminal: ["YES", alone]
transitions:
  "yes":
    "=1+1":
      - {to: "yes", p: 0.6666666666666666, reward: 1, end: true}
      - {to: "007", p: 0.3333333333333333, reward: 0.3}
    "no":
      - {to: "YES", p: 1}
  "007":
    "<<":
      - {to: "007", p: 0.6666666666666666, reward: 1, end: true}
      - {to: "'=1+1", p: 0.3333333333333333, reward: 1.234}
  "null":
    "'=1+1":
      - {to: "null", p: 0.6666666666666666, reward: 1, end: true}
      - {to: "a,b", p: 0.3333333333333333, reward: 5.0e-324}
  "a,b":
    "3.0":
      - {to: "a,b", p: 0.6666666666666666, reward: 1, end: true}
      - {to: "*", p: 0.3333333333333333, reward: 1.0e-07}
  "1e3":
    "*":
      - {to: "1e3", p: 0.6666666666666666, reward: 1, end: true}
      - {to: "=1+1", p: 0.3333333333333333, reward: -1.0e+100}
  "=1+1":
    3:
      - {to: "=1+1", p: 0.6666666666666666, reward: 1, end: true}
      - {to: "<<", p: 0.3333333333333333, reward: 1.152921504606847e+18}
  "'=1+1":
    -1:
      - {to: "'=1+1", p: 0.6666666666666666, reward: 1, end: true}
      - {to: "3.0", p: 0.3333333333333333}
  "*":
    "# x":
      - {to: "*", p: 0.6666666666666666, reward: 1, end: true}
      - {to: 3, p: 0.3333333333333333, reward: 0.3}
  "<<":
    "a: \"b\"\nc":
      - {to: "<<", p: 0.6666666666666666, reward: 1, end: true}
      - {to: -1, p: 0.3333333333333333, reward: 5.0e-324}
  "3.0":
    état:
      - {to: "3.0", p: 0.6666666666666666, reward: 1, end: true}
      - {to: "# x", p: 0.3333333333333333, reward: -1.0e+100}
  3:
    state:
      - {to: 3, p: 0.6666666666666666, reward: 1, end: true}
      - {to: "a: \"b\"\nc", p: 0.3333333333333333, reward: 1.234}
  -1:
    "yes":
      - {to: -1, p: 0.6666666666666666, reward: 1, end: true}
      - {to: état, p: 0.3333333333333333, reward: 1.0e-07}
  "# x":
    "null":
      - {to: "# x", p: 0.6666666666666666, reward: 1, end: true}
      - {to: state, p: 0.3333333333333333, reward: 1.152921504606847e+18}
  "a: \"b\"\nc":
    "1e3":
      - {to: "yes", p: 0.3333333333333333}
      - {to: "a: \"b\"\nc", p: 0.6666666666666666, reward: 1, end: true}
  état:
    "007":
      - {to: "null", p: 0.3333333333333333, reward: 0.3}
      - {to: état, p: 0.6666666666666666, reward: 1, end: true}
  state:
    "a,b":
      - {to: "1e3", p: 0.3333333333333333, reward: 5.0e-324}
      - {to: state, p: 0.6666666666666666, reward: 1, end: true}
