"""Drives the console in headless Chromium: console.py URL NAMESPACE SCREENSHOT_DIR.

Standard input holds nothing for the plugin's link, one token, or the tokens of a team's user and viewer.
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
tokens = sys.stdin.read().split()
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
    path = f"//{within}//*[self::button or self::a][.='{text}'][not(@disabled)]"
    until(lambda: browser.find_element(By.XPATH, path).send_keys(Keys.ENTER) or True)


def fill(selector, text):
    find(selector).send_keys(Keys.CONTROL + "a" + Keys.NULL, text)


def loaded():
    until(lambda: "Loading…" not in find("body").text)


def lists(*names):
    until(lambda: {link.text for link in browser.find_elements(By.CSS_SELECTOR, "td:first-child a")} == set(names))


def disabled_buttons():
    return {button.text for button in browser.find_elements(By.CSS_SELECTOR, "main button:disabled")}


def sign_in(token):
    fill("#token", token + Keys.ENTER)
    find("#account button")


def shoot(name):
    loaded()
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


def as_a_user_with_a_token(token):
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
    shows("You may not list rayclusters.ray.io in namespace kube-system")
    shoot("refused")


def through_the_plugin():
    browser.get(url)
    shows(namespace, "tbody")
    assert "token" not in browser.current_url
    press("Jobs", "nav")
    press("Submit a job")
    for field, text in {"name": "alone", "namespace": namespace, "workers": "0", "entrypoint": "echo $((6 * 7))nd"}.items():
        fill(f"#job-{field}", text + Keys.TAB)
        loaded()
    press("Submit", "dialog")
    shows("Succeeded", ".title")
    shows("42nd", "#log")


def a_link_signs_nobody_in(user_token, viewer_token):
    browser.get(f"{url}/#token={viewer_token}")
    shows("Sign in", "h1")
    assert "token" not in browser.current_url
    sign_in(user_token)

    browser.get(f"{url}/#token={viewer_token}")
    until(lambda: "token" not in browser.current_url)
    browser.refresh()
    shows(f"{namespace}:alice", "#account")


def as_a_teams_user():
    """The team's values are in console_team_test.go, and bob has made the job `theirs`."""
    press("Jobs", "nav")
    lists("theirs")
    press("Submit a job")
    shows("tls=true", "#job-defaults")
    assert find("#job-head-memory").get_property("value") == "3Gi"
    assert find("#job-cpus").get_property("value") == "0.5"

    fill("#job-namespace", "kube-system" + Keys.TAB)
    shows("You may not create rayjobs.ray.io in namespace kube-system", "dialog")
    assert not find("dialog .primary").is_enabled()
    fill("#job-namespace", namespace + Keys.TAB)
    shows("tls=true", "#job-defaults")

    fill("#job-name", "mine")
    fill("#job-entrypoint", "echo $((6 * 7))nd")
    fill("#job-workers", "5")
    press("Submit", "dialog")
    shows("limits.maxWorkers: the cluster can have 5 workers, and the limit is 4", "dialog .error")
    shows("or with the autoscaler maxReplicas", "dialog .error")
    shoot("team-refusal")
    fill("#job-workers", "0")
    press("Submit", "dialog")
    shows(f"system:serviceaccount:{namespace}:alice", "dl")
    assert not disabled_buttons()

    press("Jobs", "nav")
    lists("mine", "theirs")
    shoot("team-jobs")
    Select(find("#owner")).select_by_visible_text("Mine")
    lists("mine")
    Select(find("#owner")).select_by_visible_text(f"{namespace}:bob")
    lists("theirs")


def as_a_teams_viewer(token):
    press("Sign out")
    sign_in(token)
    press("Jobs", "nav")
    shows(f"You may not create rayjobs.ray.io in namespace {namespace}")
    assert disabled_buttons() == {"Submit a job"}

    press("theirs", "tbody")
    shows("You may not patch rayjobs.ray.io")
    shows("You may not delete rayjobs.ray.io")
    assert disabled_buttons() == {"Resume", "Delete"}
    shoot("team-viewer")
    assert not browser.find_elements(By.CSS_SELECTOR, ".error")


try:
    if len(tokens) == 2:
        a_link_signs_nobody_in(*tokens)
        as_a_teams_user()
        as_a_teams_viewer(tokens[1])
    elif tokens:
        as_a_user_with_a_token(tokens[0])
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
