<!--
  A Universal Robots UR5e with a parallel gripper, built from primitive shapes only.
  The links' frames are the UR5e's published Denavit-Hartenberg parameters:
    d = 0.1625, 0, 0, 0.1333, 0.0997, 0.0996; a = 0, -0.425, -0.3922, 0, 0, 0; alpha = 90, 0, 0, 90, -90, 0 degrees
  The links' masses and the limits of torque are published figures too. Shapes, and the inertias
  that follow from them, are armlet's own, and so is the gripper.

  The joints have plain motors: armlet gives an arm its servos when it loads it.
-->
<mujoco model="armlet_ur5e">
  <compiler angle="radian"/>
  <option timestep="0.005"/>

  <default>
    <default class="arm">
      <joint range="-6.2832 6.2832" armature="0.1" damping="1"/>
      <geom type="capsule" rgba="0.78 0.8 0.82 1"/>
      <default class="housing">
        <geom rgba="0.49 0.68 0.8 1"/>
      </default>
      <default class="jaw">
        <joint type="slide" axis="0 1 0" range="0 0.0425" damping="40"/>
        <geom type="box" mass="0.01"/>
        <default class="tip">
          <geom pos="0 0.006 0.0465" size="0.009 0.006 0.012" rgba="0.16 0.16 0.18 1"
                priority="1" condim="4" friction="1.2 0.01 0.0001" solref="0.01 1" solimp="0.95 0.99 0.001"/>
        </default>
      </default>
    </default>
  </default>

  <worldbody>
    <body name="base" euler="0 0 3.141592653589793" childclass="arm">
      <geom type="cylinder" fromto="0 0 0 0 0 0.1" size="0.075"/>

      <body name="shoulder">
        <joint name="shoulder_pan"/>
        <geom class="housing" fromto="0 0 0.15 0 0 0.175" size="0.06" mass="3.761"/>

        <body name="upper_arm" pos="0 0 0.1625" xyaxes="1 0 0 0 0 1">
          <joint name="shoulder_lift"/>
          <geom class="housing" fromto="0 0 0.06 0 0 0.15" size="0.06" mass="3"/>
          <geom fromto="0 0 0.138 -0.425 0 0.138" size="0.045" mass="2.058"/>
          <geom class="housing" fromto="-0.425 0 0.06 -0.425 0 0.15" size="0.058" mass="3"/>

          <body name="forearm" pos="-0.425 0 0">
            <joint name="elbow" range="-3.1416 3.1416"/>
            <geom fromto="0 0 0.007 -0.3922 0 0.007" size="0.038" mass="1.846"/>
            <geom class="housing" fromto="-0.3922 0 -0.01 -0.3922 0 0.06" size="0.04" mass="1"/>

            <body name="wrist_1" pos="-0.3922 0 0">
              <joint name="wrist_1"/>
              <geom class="housing" fromto="0 0.015 0.1333 0 -0.04 0.1333" size="0.04" mass="1.37"/>

              <body name="wrist_2" pos="0 0 0.1333" xyaxes="1 0 0 0 0 1">
                <joint name="wrist_2"/>
                <geom class="housing" fromto="0 0.015 0.0997 0 -0.04 0.0997" size="0.04" mass="1.3"/>

                <body name="wrist_3" pos="0 0 0.0997" xyaxes="1 0 0 0 0 -1">
                  <joint name="wrist_3"/>
                  <geom type="cylinder" fromto="0 0 0.05 0 0 0.0996" size="0.038" mass="0.365"/>

                  <body name="hand" pos="0 0 0.0996">
                    <site name="flange" size="0.004" group="4"/>
                    <geom type="cylinder" fromto="0 0 0 0 0 0.07" size="0.034" mass="0.6" rgba="0.16 0.16 0.18 1"/>
                    <geom name="palm" type="box" pos="0 0 0.085" size="0.022 0.062 0.015" mass="0.35" rgba="0.16 0.16 0.18 1"/>
                    <site name="grip" pos="0 0 0.145" size="0.004" rgba="1 0.2 0.2 1" group="4"/>

                    <body name="left_finger" pos="0 0 0.095" childclass="jaw">
                      <joint name="left_finger"/>
                      <geom pos="0 0.0105 0.018" size="0.0105 0.0075 0.017"/>
                      <geom class="tip"/>
                    </body>
                    <body name="right_finger" pos="0 0 0.095" xyaxes="-1 0 0 0 -1 0" childclass="jaw">
                      <joint name="right_finger"/>
                      <geom pos="0 0.0105 0.018" size="0.0105 0.0075 0.017"/>
                      <geom class="tip"/>
                    </body>
                  </body>
                </body>
              </body>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <tendon>
    <fixed name="gap">
      <joint joint="left_finger" coef="1"/>
      <joint joint="right_finger" coef="1"/>
    </fixed>
  </tendon>

  <equality>
    <joint joint1="right_finger" joint2="left_finger" solref="0.01 1" solimp="0.99 0.999 0.001"/>
  </equality>

  <actuator>
    <motor joint="shoulder_pan" ctrlrange="-150 150"/>
    <motor joint="shoulder_lift" ctrlrange="-150 150"/>
    <motor joint="elbow" ctrlrange="-150 150"/>
    <motor joint="wrist_1" ctrlrange="-28 28"/>
    <motor joint="wrist_2" ctrlrange="-28 28"/>
    <motor joint="wrist_3" ctrlrange="-28 28"/>
    <position name="gripper" tendon="gap" kp="400" ctrlrange="0 0.085" forcerange="-70 70"/>
  </actuator>

  <keyframe>
    <!-- Hand pointing down, fingers open along y, grip site at (0.45, 0, 0.35). -->
    <key name="home" qpos="-0.3007 -1.717 1.6873 -1.5411 -1.5708 1.2701 0.0425 0.0425"/>
  </keyframe>
</mujoco>
