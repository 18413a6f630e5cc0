# DDPG on Gymnasium's pendulum, to a mean return of -200.
/**:
  ros__parameters:
    env:
      id: Pendulum-v1
    learner:
      type: ddpg
