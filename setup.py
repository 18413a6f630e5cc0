"""An ament_python package that pip also installs."""

from glob import glob

from setuptools import find_packages, setup

WHEELS_EXIST = "sys_platform == 'linux' and platform_machine == 'x86_64' and python_version < '3.15'"
TUNE = [
    "greenlet>=3",  # Optuna's GP sampler batches its local searches with it
    "optuna>=5.1,<6",
    "sqlalchemy>=2,<3",
]
RENDER = ["gymnasium[classic-control]"]

setup(
    name="rl_control",
    version="0.1.0",
    description="A robot learns to control itself from seconds of experience.",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=[*find_packages(include=["rl_control*"]), "rl_control.config"],
    package_dir={"rl_control.config": "config"},
    package_data={
        "rl_control": ["py.typed"],
        "rl_control.config": ["*.yaml"],
        "rl_control.report": ["*.j2"],
        "rl_control.ros": ["*.xml"],
    },
    data_files=[
        ("share/ament_index/resource_index/packages", ["resource/rl_control"]),
        ("share/rl_control", ["package.xml"]),
        ("share/rl_control/launch", glob("launch/*.launch.py")),
        ("share/rl_control/config", glob("config/*.yaml")),
    ],
    install_requires=[
        "casadi>=3.6.5,<4",
        "charset-normalizer>=3.3",
        "cvxpy>=1.6,<2",
        "daqp>=0.7",
        "filelock>=3.12",
        "gpytorch>=1.13,<2",
        "gymnasium>=1.0,<2",
        "jinja2>=3.1,<4",
        "linear-operator>=0.5.3",
        "llvmlite>=0.43",
        "lz4>=4",
        "matplotlib>=3.7,<4",
        "mcap>=1.2,<2",
        "numba>=0.60",
        "numpy>=1.26,<3",
        "pillow>=10.4",
        "pint>=0.24",
        "pydantic>=2.7,<3",
        "rosbags>=0.10.11,<0.12",
        "ruamel.yaml>=0.18",
        "safetensors>=0.4",
        "scipy>=1.11,<2",
        "threadpoolctl>=3.2,<4",
        "torch>=2.3,<3",
        "zstandard>=0.22",
    ],
    extras_require={
        # ROS 2 itself, for machines without it. Never install this beside a system ROS.
        "ros": [
            f"{requirement}; {WHEELS_EXIST}"
            for requirement in (
                "ros-rclpy[fastrtps]>=7.1.6,<10",
                "ros-diagnostic-msgs>=5.3.6,<6",
                "ros-nav-msgs>=5.3.6,<6",
                "ros-sensor-msgs>=5.3.6,<6",
                "ros-std-srvs>=5.3.6,<6",
                "ros-visualization-msgs>=5.3.6,<6",
            )
        ],
        "tune": TUNE,
        "postgres": [*TUNE, "psycopg[binary]>=3.1,<4"],
        "render": RENDER,
        "box2d": ["gymnasium[box2d]"],
        "test": [
            *TUNE,
            *RENDER,
            "hypothesis>=6.100",
            "mpmath>=1.3",
            "mujoco>=3.2",
            "psutil>=5.9",
            "pytest>=8",
            "pytest-timeout>=2.3",
            "pytest-xdist>=3.8",
            "rotorpy>=3,<4",
            "setuptools>=70.1",  # builds a wheel with no other package
        ],
        "lint": ["import-linter>=2.1", "mypy>=1.11", "ruff>=0.8"],
        "bench": [
            "botorch>=0.12",
            "gymnasium[mujoco]",
            "pysindy>=2",
            "stable-baselines3>=2.9,<3",
            "torchdiffeq>=0.2.4",
            "torchrl>=0.15,<0.16",
        ],
    },
    entry_points={"console_scripts": ["rl-control = rl_control.cli:main"]},
)
