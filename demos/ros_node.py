"""A ROS 2 node that subscribes to `image` and publishes ~/mask, ~/labels, ~/overlay and ~/status.

    python demos/ros_node.py --ros-args -r image:=/camera/image_raw -p preset:=fast

NOT RUN AGAINST ROS 2, which Debian 12 does not package. Its test puts a stand-in in place of rclpy.
"""

import contextlib

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image
from std_msgs.msg import String

import streamseg
from streamseg.interop import ros


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("streamseg")
    segmenter = streamseg.Segmenter(node.declare_parameter("preset", "default").value, clusters=False)
    streamseg.warm_up(segmenter.config)
    views = {view: node.create_publisher(Image, f"~/{view}", 1) for view in ("mask", "labels", "overlay")}
    # An empty mask means "nothing moves" only if the status says "still".
    status = node.create_publisher(String, "~/status", 1)

    def on_image(message: Image) -> None:
        result = segmenter.update(*ros.from_image(message))
        status.publish(String(data=str(result.status)))
        for view, publisher in views.items():
            if publisher.get_subscription_count():
                publisher.publish(ros.to_image(result, message, view))

    newest_only = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
    node.create_subscription(Image, "image", on_image, newest_only)
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)
    rclpy.try_shutdown()


if __name__ == "__main__":
    main()
