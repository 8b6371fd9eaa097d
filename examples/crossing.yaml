# Three cars swap lanes round two posts. Metres and radians; docs/scenarios.md has every key.
task: navigation
arena: {length: 4.0, width: 2.3}
obstacles:
  - {x: 2.0, y: 1.1, radius: 0.1}
  - {x: 2.4, y: 0.4, radius: 0.1}
cars:
  - {name: car1, start: [0.5, 0.5, 0.0], goal: [3.5, 1.8, 0.0]}
  - {name: car2, start: [0.5, 1.15, 0.0], goal: [3.5, 1.15, 0.0]}
  - {name: car3, start: [0.5, 1.8, 0.0], goal: [3.5, 0.5, 0.0]}
