/**:
  ros__parameters:
    use_sim_time: false
    grid:
      map: map.txt
      slip: 0.2
      gold_reward: 1.0
      bomb_reward: -1.0
      move_reward: 0.0
      max_moves: 0
    learner:
      type: q_learning
      compare: true
      discount: 0.99
      tolerance: 1e-09
      steps: 20000
      epsilon: 0.2
      rate_halving: 30.0
    experiment:
      seed: 0
