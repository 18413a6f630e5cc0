# A gantry crane with no equations: carry the load 0.4 m along the rail, and leave it hanging still.
/**:
  ros__parameters:
    plant:
      type: black_box
      joints: [trolley, cable]   # from the base to the tip
      trolley:
        kind: slider
        limit: 0.8               # m, on each side of the centre
        effort_limit: 8.0        # N
        inertia: 1.5             # kg, with the load, rounded up: the guard brakes by it
      cable:
        kind: link
        length: 0.6              # m
      recoil: 0.25               # of that length: how far the swinging load can pull the trolley, rounded up

    task:
      type: reach
      target: [0.4, 0.0]         # m and rad; [0.0, 3.1416] would swing a stiff link up
      position_tolerance: 0.03   # m
      angle_tolerance: 0.05      # rad

    robot:
      joints: [slider_to_cart, cart_to_pendulum]
      state_topic: /joint_states
      command_topic: /effort_controller/commands
      signs: [1, -1]

    # Without --robot, a rehearsal on a stand-in. Nothing but the simulator reads this.
    sim:
      plant: {type: cartpole, cart_mass: 0.9, pole_mass: 0.4, pole_length: 0.6, cart_dry_friction: 0.3}
      sensor: {rate: 200, position_noise: 0.0005, velocities: false}
