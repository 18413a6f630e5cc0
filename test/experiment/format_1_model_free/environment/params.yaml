/**:
  ros__parameters:
    use_sim_time: false
    learner:
      type: ppo
      forces: []
      hidden:
      - 8
      hidden_multiple: 0
      activation: tanh
      weight_deviation: 0.0
      bias_deviation: 0.1
      normalise: true
      learning_rate: 0.002
      gradient_clip: 0.5
      discount: 0.99
      train_every: 512
      entropy_weight: 0.0
      exploration: 0.6
      batch_size: 128
      epochs: 8
      clip: 0.2
      trace_decay: 0.95
    env:
      id: CartPole-v1
      max_steps: 0
      threshold: null
      copies: 1
    experiment:
      seed: 0
      max_steps: 500000
      max_episodes: 100000
      test_every: 1000
      confirmations: 5
