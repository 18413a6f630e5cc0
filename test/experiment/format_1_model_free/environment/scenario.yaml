# DQN on Gymnasium's cart-pole, to a mean return of 475.
/**:
  ros__parameters:
    env:
      id: CartPole-v1   # any id with vector observations, which brings its own threshold
    learner:
      type: dqn
