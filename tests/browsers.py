"""Real browsers, and the preview's page as a user handles it."""

import os

from selenium import webdriver
from selenium.webdriver import ActionChains
from selenium.webdriver.support.ui import WebDriverWait

from media import program

DESKTOP, PHONE = (1280, 800), (360, 740)


def start_chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    flags = ["headless", "no-first-run", "no-proxy-server"]
    flags += [f"disable-{part}" for part in ("dev-shm-usage", "gpu", "quic", "sync", "component-update")]
    # No name but localhost resolves, so the page can use no CDN.
    flags += [
        "disable-background-networking",
        "host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    ]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        flags.append("no-sandbox")
    for flag in flags:
        options.add_argument(f"--{flag}")
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def start_firefox(downloads):
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr")
    options.add_argument("-headless")
    preferences = {
        "browser.download.folderList": 2,
        "browser.download.dir": str(downloads),
        # It looks up no names and keeps to loopback.
        "network.dns.disabled": True,
        "network.proxy.type": 0,
        "network.captive-portal-service.enabled": False,
        "network.connectivity-service.enabled": False,
    }
    for name, value in preferences.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


class Page:
    """Places on the picture are (x, y) in shares of it, as it is on screen."""

    def __init__(self, browser):
        self.browser = browser

    def __getitem__(self, selector):
        return self.browser.find_element("css selector", selector)

    def run(self, script, *arguments):
        return self.browser.execute_script(script, *arguments)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map((found) => found.innerText)"
        return [" ".join(text.split()) for text in self.run(script, selector)]

    def emulate(self, size):
        """In Chromium. A phone has a touch screen."""
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": size == PHONE}
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        self.browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": size == PHONE})

    def open(self, url):
        self.browser.get(url)
        self.until(lambda: self.picture("view"))

    def until(self, condition):
        return WebDriverWait(self.browser, 60, 0.05).until(lambda _: condition())

    def picture(self, fact):
        """The view, mirror or time of the picture on screen."""
        return self["#picture"].get_attribute(f"data-{fact}")

    @property
    def state(self):
        return self["#state"].get_attribute("data-state")

    @property
    def focus(self):
        return self.browser.switch_to.active_element

    def choose(self, view):
        self[f"#views [value={view}]"].click()
        self.until(lambda: self.picture("view") == view)

    def mirror(self):
        self["#mirror"].click()
        self.until(lambda: self.picture("mirror") == "true")

    def pixel(self, x, y):
        """BGR."""
        script = """const [canvas, x, y] = arguments;
            const pen = canvas.getContext("2d");
            return [...pen.getImageData(x * canvas.width, y * canvas.height, 1, 1).data]"""
        return self.run(script, self["#picture"], x, y)[2::-1]

    def actions(self):
        return ActionChains(self.browser, duration=0)

    def point(self, x, y, on="#stage"):
        """Actions that begin with the pointer at a place."""
        size = self[on].size
        offset = round((x - 0.5) * size["width"]), round((y - 0.5) * size["height"])
        return self.actions().move_to_element_with_offset(self[on], *offset)

    def drag(self, start, end):
        self.point(*start).click_and_hold().perform()
        self.point(*end).release().perform()

    def draw(self, tool, start, end):
        self[f"#tools [value={tool}]"].click()
        self.drag(start, end)

    def press(self, *keys):
        self.actions().send_keys(*keys).perform()

    def touch(self, *places):
        """A tap, or a drag through several places. In Chromium."""
        box = self.run("return arguments[0].getBoundingClientRect()", self["#stage"])
        points = [[{"x": box["x"] + x * box["width"], "y": box["y"] + y * box["height"]}] for x, y in places]
        steps = [("touchStart", points[0]), *(("touchMove", point) for point in points[1:]), ("touchEnd", [])]
        for kind, point in steps:
            self.browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": point})

    def in_view(self, selector):
        script = """const box = arguments[0].getBoundingClientRect();
            return box.top >= 0 && box.bottom <= innerHeight"""
        return self[selector].is_displayed() and self.run(script, self[selector])
