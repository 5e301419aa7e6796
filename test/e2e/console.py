"""Drives the console in headless Chromium: console.py URL NAMESPACE SCREENSHOT_DIR.

Standard input holds a token, or nothing.
"""

import os
import shutil
import sys

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.common.by import By
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

url, namespace, screenshots = sys.argv[1:]
token = sys.stdin.read().strip()
MARKUP = "<img src=x onerror=alert(1)><b>bold</b>"

options = webdriver.ChromeOptions()
options.binary_location = shutil.which("chromium")
options.accept_insecure_certs = True
options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
for flag in ("headless", "no-proxy-server", "disable-background-networking", "window-size=1200,1000"):
    options.add_argument(f"--{flag}")
if os.geteuid() == 0:
    options.add_argument("--no-sandbox")  # Chromium does not start as root without it
browser = webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def until(check):
    return WebDriverWait(browser, 120, 0.2, [StaleElementReferenceException]).until(lambda _: check())


def find(selector):
    return until(lambda: browser.find_element(By.CSS_SELECTOR, selector))


def shows(text, selector="main"):
    until(lambda: text in find(selector).text)


def press(text, within="body"):
    path = f"//{within}//*[self::button or self::a][.='{text}']"
    until(lambda: browser.find_element(By.XPATH, path).send_keys(Keys.ENTER) or True)


def fill(selector, text):
    find(selector).send_keys(Keys.CONTROL + "a" + Keys.NULL, text)


def shoot(name):
    until(lambda: "Loading…" not in find("main").text)
    browser.save_screenshot(f"{screenshots}/{name}.png")


def visit(kind, name, *texts):
    press(kind, "nav")
    shows(kind, "h1")
    shows(name, "tbody")
    shoot(kind.lower().replace(" ", "-"))
    press(name, "tbody")
    for text in ("Summary", *texts):
        shows(text)
    shoot(name)


def as_a_user_with_a_token():
    browser.get(url)
    fill("#token", "wrong" + Keys.ENTER)
    shows("does not accept")
    shoot("sign-in")
    fill("#token", token + Keys.ENTER)
    shows("Clusters", "h1")
    press("Jobs", "nav")
    press("Submit a job")
    fill("#job-name", "hello")
    fill("#job-entrypoint", f"echo '{MARKUP}' && python -c 'import ray; print(ray.get(ray.remote(lambda: 7 * 7).remote()))'")
    shoot("submit")
    find("#job-cluster option:nth-child(2)")
    Select(find("#job-cluster")).select_by_visible_text("c")
    press("Submit", "dialog")
    shows("Succeeded", ".title")
    shows("\n49", "#log")
    assert f"\n{MARKUP}\n" in "\n" + find("#log").text
    assert not browser.find_elements(By.CSS_SELECTOR, "main img, main b")
    shows("saved when the job ended")
    visit("Jobs", "hello", "49")
    visit("Services", "s", "Unschedulable", "Cure:", "Upgrade", "100%")
    visit("Cron jobs", "nightly")
    press("Delete")
    press("Delete", "dialog")
    shows("No cron jobs here")
    shoot("empty")
    visit("Clusters", "c", "Expire in", "kubectl ray session")
    press("Scale")
    fill("dialog input", "0")
    shoot("scale")
    press("Scale", "dialog")
    shows("0 of 0")
    press("Suspend")
    press("Suspend", "dialog")
    shows("Resume", ".actions")
    press("Clusters", "nav")
    fill("#search", "no-such")
    shows("Nothing matches")
    fill("#namespace", "kube-system" + Keys.ENTER)
    shows("forbidden")
    shoot("refused")


def through_the_plugin():
    browser.get(url)
    shows(namespace, "tbody")
    assert "token" not in browser.current_url
    press("Jobs", "nav")
    press("Submit a job")
    for field, text in {"name": "alone", "namespace": namespace, "workers": "0", "entrypoint": "echo $((6 * 7))nd"}.items():
        fill(f"#job-{field}", text)
    press("Submit", "dialog")
    shows("Succeeded", ".title")
    shows("42nd", "#log")


try:
    if token:
        as_a_user_with_a_token()
    else:
        through_the_plugin()
    errors = [entry["message"] for entry in browser.get_log("browser") if entry["source"] != "network"]
    assert not errors, errors
except Exception:
    print(browser.find_element(By.TAG_NAME, "body").text, browser.get_log("browser"))
    browser.save_screenshot(f"{screenshots}/failure.png")
    raise
finally:
    browser.quit()
