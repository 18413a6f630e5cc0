# DDPG on Gymnasium's pendulum, to a mean return of -200.
/**:
  ros__parameters:
    env:
      id: Pendulum-v1
      threshold: -200.0   # it has none of its own
    learner:
      type: ddpg
