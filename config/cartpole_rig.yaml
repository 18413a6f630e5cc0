# A physical cart-pole on ros2_control, with the names of Gazebo's demo: copy this for your own rig.
/**:
  ros__parameters:
    plant:
      type: cartpole
      pole_length: 0.6     # m, from the hinge to the tip
      track_length: 1.6    # m, the cart's whole travel
      force_limit: 10.0    # N
      cart_mass: 0.7       # kg; the guard brakes by the masses, so round them up
      pole_mass: 0.3       # kg

    robot:
      joints: [slider_to_cart, cart_to_pendulum]
      state_topic: /joint_states
      command_topic: /effort_controller/commands
      offsets: [0.0, 0.0]  # the readings with the cart centred and the pole hanging
      signs: [1, -1]       # a positive angle must swing the hanging tip towards positive x

    # Without --robot, a rehearsal on a simulated rig with fast encoders, friction and delay.
    sim:
      plant: {cart_dry_friction: 0.4}
      sensor: {rate: 500, position_noise: 0.0004, velocities: false, delay: 0.01}
