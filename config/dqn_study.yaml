# For `tune`: the published study of a DQN's seven settings, on a cart-pole whose episodes may last 10,000 steps.
/**:
  ros__parameters:
    env:
      id: CartPole-v1
      max_steps: 10000

    experiment:              # the score is the best mean return over 100 of these episodes in a row
      max_episodes: 350
      max_steps: 3500000
      test_every: 0

    learner:
      type: dqn
      random_episodes: 25
      final_exploration: 0.1
      memory: 1000000
      # The study leaves the rest open.
      hidden: [64]           # one hidden layer, whose width hidden_multiple replaces
      normalise: true
      lookahead: 8
      train_every: 32
      updates: 4

    tune:                    # with no space given, a DQN gets the study's
      method: bayes
      trials: 128
