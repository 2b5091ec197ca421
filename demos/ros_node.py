"""A ROS 2 node that subscribes to `image` and publishes what moves, and when it will be reached.

    python demos/ros_node.py --ros-args -r image:=/camera/image_raw -p preset:=fast

docs/integrations.md lists the topics. It needs the package vision_msgs.
NOT RUN AGAINST ROS 2, which Debian 12 does not package. Its test puts a stand-in in place of rclpy.
"""

import contextlib

import rclpy
from rclpy.executors import ExternalShutdownException
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import Image
from std_msgs.msg import Float64MultiArray, MultiArrayDimension, String
from vision_msgs.msg import Detection2D, Detection2DArray, ObjectHypothesisWithPose

import streamseg
from streamseg.interop import ros

VIEWS = ("mask", "labels", "overlay", "ground", "time_to_contact")


def detection(thing: streamseg.MovingObject, image: Image) -> Detection2D:
    x0, y0, x1, y1 = map(float, thing.box)
    guess = ObjectHypothesisWithPose()
    guess.hypothesis.class_id, guess.hypothesis.score = "moving", float(thing.confidence)
    found = Detection2D(header=image.header, id=str(thing.id), results=[guess])
    found.bbox.center.position.x, found.bbox.center.position.y = (x0 + x1) / 2, (y0 + y1) / 2
    found.bbox.size_x, found.bbox.size_y = x1 - x0, y1 - y0
    return found


def contact_times(things: tuple[streamseg.MovingObject, ...]) -> Float64MultiArray:
    """A row of (id, seconds) for each object, as a Detection2D has no field for a time."""
    table = Float64MultiArray(data=[float(n) for thing in things for n in (thing.id, thing.time_to_contact)])
    table.layout.dim = [
        MultiArrayDimension(label="objects", size=len(things), stride=2 * len(things)),
        MultiArrayDimension(label="id_and_seconds", size=2, stride=2),
    ]
    return table


def main() -> None:
    rclpy.init()
    node = rclpy.create_node("streamseg")
    segmenter = streamseg.Segmenter(node.declare_parameter("preset", "default").value, clusters=False)
    streamseg.warm_up(segmenter.config)
    views = {view: node.create_publisher(Image, f"~/{view}", 1) for view in VIEWS}
    objects = node.create_publisher(Detection2DArray, "~/objects", 1)
    times = node.create_publisher(Float64MultiArray, "~/object_times", 1)
    # An empty mask means "nothing moves" only if the status says "still".
    status = node.create_publisher(String, "~/status", 1)

    def on_image(image: Image) -> None:
        result = segmenter.update(*ros.from_image(image))
        status.publish(String(data=str(result.status)))
        detections = [detection(thing, image) for thing in result.objects]
        objects.publish(Detection2DArray(header=image.header, detections=detections))
        times.publish(contact_times(result.objects))
        for view, publisher in views.items():
            if publisher.get_subscription_count():
                publisher.publish(ros.to_image(result, image, view))

    newest_only = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
    node.create_subscription(Image, "image", on_image, newest_only)
    with contextlib.suppress(KeyboardInterrupt, ExternalShutdownException):
        rclpy.spin(node)
    rclpy.try_shutdown()


if __name__ == "__main__":
    main()
