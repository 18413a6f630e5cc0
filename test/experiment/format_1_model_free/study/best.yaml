# Trial 1, the best of its study, which chose:
#   learner.batch_size
#   learner.bias_deviation
#   learner.discount
#   learner.exploration_episodes
#   learner.hidden_multiple
#   learner.learning_rate
#   learner.weight_deviation
/**:
  ros__parameters:
    learner:
      type: dqn
      hidden:
      - 64
      hidden_multiple: 26
      weight_deviation: 0.47927942684
      bias_deviation: 0.196146161317
      normalise: true
      learning_rate: 0.00290016504516
      discount: 0.798965479955
      batch_size: 385
      memory: 1000000
      random_episodes: 25
      train_every: 32
      updates: 4
      lookahead: 8
      exploration_episodes: 290
      final_exploration: 0.1
    env:
      id: CartPole-v1
      max_steps: 10000
    experiment:
      seed: 0
      max_steps: 3500000
      max_episodes: 27
      test_every: 0
