"""Steps that the editor's tests share."""

import json

from conftest import button
from playwright.sync_api import expect


def cycle(page, number):
    return page.get_by_role("region", name=f"Cycle {number}", exact=True)


def answer(page, action):
    button(page.get_by_role("dialog"), action).click()


def open_file(page, address, name):
    page.goto(address)
    page.get_by_label("Open").select_option(name)
    expect(page.get_by_label("File")).to_have_value(name)


def save(page):
    button(page, "Save").click()
    expect(page.get_by_role("status")).to_contain_text("Saved")
    expect(button(page, "Save")).to_have_text("Save")


def saved(page, file):
    save(page)
    return json.loads(file.read_text())


def run(page, verdict):
    button(page, "Run").click()
    expect(page.locator("#verdict:not(.stale) .badge")).to_have_text(verdict)


def link(within, one, other):
    button(within, one).click()
    button(within, other).click()
