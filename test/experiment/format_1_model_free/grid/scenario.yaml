# Q-learning finds the gold on a slippery map, and is compared with value and policy iteration.
/**:
  ros__parameters:
    grid:
      # S start, G gold, B bomb, # wall, . free. Or name a file, relative to this one: `map: maze.txt`
      map: |
        S...#...
        .##.#.B.
        ..B.....
        #...##..
        ..#..B..
        .B#.....
        ...B.#B.
        .#.....G
      slip: 0.2             # chance that a move goes to one side or the other
      gold_reward: 1.0
      bomb_reward: -1.0
      move_reward: 0.0

    learner:
      type: q_learning      # or value_iteration, policy_iteration
      discount: 0.99
