/**:
  ros__parameters:
    use_sim_time: false
    learner:
      type: dqn
      forces: []
      hidden:
      - 64
      hidden_multiple: 0
      activation: relu
      weight_deviation: 0.0
      bias_deviation: 0.1
      normalise: true
      learning_rate: 0.008
      gradient_clip: 10.0
      discount: 0.995
      batch_size: 64
      memory: 1000000
      random_episodes: 25
      train_every: 32
      updates: 4
      lookahead: 8
      exploration_episodes: 2
      final_exploration: 0.1
      target_every: 28
      huber: .inf
      double: true
    env:
      id: CartPole-v1
      max_steps: 10000
      threshold: null
      copies: 1
    experiment:
      seed: 0
      max_steps: 3500000
      max_episodes: 27
      test_every: 0
      confirmations: 100
