# DQN on Gymnasium's Acrobot, to a mean return of -100.
/**:
  ros__parameters:
    env:
      id: Acrobot-v1
    learner:
      type: dqn
