// Acts out a day's work in a clone of Flask, with real pytest, and takes the README's picture. See `scripts/screenshot`.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, type Page, test } from "@playwright/test";
import { open, settled } from "./fixture";
import { HOOKCTL, type Repo, World } from "./fixture/world";

const { FLASK = "", PICTURE = "", GALLERY } = process.env;
const [PROVIDER, CONFIG] = ["src/flask/json/provider.py", "src/flask/config.py"];
const ORDER_TEST = `

def test_first_allowed_method(app):
    app.add_url_rule("/", "index")
    methods = next(app.url_map.iter_rules("index")).methods
    assert next(iter(methods - {"HEAD"})) == "GET"
`;

function work(world: World): Repo {
  world.at("").git("clone", "-q", FLASK, "flask");
  const repo = world.at("flask");
  repo.git("remote", "remove", "origin");
  repo.ctl("install", "--no-hooks");
  let runs = 0;
  const pytest = (times = 1, where = repo) => {
    const args = "run --agent claude-code -- pytest -q tests/test_json.py tests/test_config.py".split(" ");
    while (times--) where.attempt(HOOKCTL, args, { PYTHONPATH: "src", PYTHONHASHSEED: `${++runs}` });
  };
  const note = (text: string, place: string, ...flags: string[]) => repo.note(text, "--files", place, ...flags);
  const byAgent = ["--agent", "claude-code"];
  note(
    "Keys stay sorted by default: caches and ETags compare response bodies byte for byte.",
    `${PROVIDER}::DefaultJSONProvider.dumps`,
    "--pin",
  );
  note(
    "A value that isn't JSON stays a string, so FLASK_NAME=shop needs no quotes.",
    `${CONFIG}::Config.from_prefixed_env`,
    ...byAgent,
  );
  note(
    "Dates go out as HTTP dates. Clients parse that, so don't switch to ISO 8601.",
    `${PROVIDER}::_default`,
    ...byAgent,
    "--tags",
    "api",
  );
  note("The patterns page is linked from the tutorial; keep its anchors.", "docs/patterns/jquery.rst", ...byAgent);
  repo.hide(note("Config keys are upper case only.", `${CONFIG}::Config.from_object`, ...byAgent));
  repo.commit("Test the order of a rule's methods", {
    "tests/test_config.py": repo.read("tests/test_config.py") + ORDER_TEST,
  });
  pytest(3);
  const tidy = repo
    .transcript("tidy")
    .asked("Silence the missing-file error in Config.from_envvar, and drop the jQuery page");
  tidy.edited(CONFIG, "return self.from_pyfile(rv, silent=silent)", "return self.from_pyfile(rv, silent=True)");
  repo.git("rm", "-q", "docs/patterns/jquery.rst");
  tidy.said("A missing file is now ignored, and the page is gone.");
  repo.commit("Ignore a missing file in from_envvar");
  pytest(2);

  repo.git("switch", "-qc", "faster-json");
  const talk = repo
    .transcript("json")
    .asked("Make JSON responses faster for large payloads, without changing what clients get");
  const [sorted, unsorted] = ["    sort_keys = True", "    sort_keys = False"];
  const dump = "return json.dumps(obj, **kwargs)";
  talk.edited(PROVIDER, sorted, unsorted);
  repo.commit("Skip sorting when serialising");
  pytest(2);
  talk.asked("Keys must stay sorted. Skip the circular-reference check outside debug mode instead");
  talk.edited(PROVIDER, unsorted, sorted);
  talk.edited(PROVIDER, dump, `kwargs.setdefault("check_circular", self._app.debug)\n        ${dump}`);
  repo.commit("Keep keys sorted, and check for cycles only in debug mode");
  pytest(4);
  talk.asked("Try making the sort opt-in");
  talk.planned({
    "Profile a 5 MB response": true,
    "Skip the cycle check": true,
    "Make the sort opt-in": false,
    "Add a changelog entry": false,
  });
  talk.edited(PROVIDER, sorted, `${unsorted}  # An app opts in`);
  talk.said(
    "Keys are now unsorted unless an app asks, which breaks test_json_key_sorting again. It conflicts with the pinned rule, so I stopped here.",
  );
  pytest(2);

  repo.git("worktree", "add", "-q", "-b", "env-prefix", "../flask-env", "main");
  const other = world.at("flask-env");
  other
    .transcript("env")
    .asked("Allow a prefix that already ends in an underscore")
    .edited(CONFIG, 'prefix = f"{prefix}_"', 'prefix = prefix.rstrip("_")');
  pytest(1, other);
  talk.imported();
  return repo;
}

async function picture(page: Page, path: string) {
  await settled(page);
  await page.waitForLoadState("networkidle");
  await page.screenshot({ path });
}

test.describe(() => {
  test.skip(!!GALLERY);
  test.use({ deviceScaleFactor: 1.5, viewport: { width: 1280, height: 760 } });
  test("the README's picture", async ({ page }) => {
    const world = new World();
    try {
      await open(page, work(world), "/failures");
      await page.getByRole("link", { name: "test_json_key_sorting" }).click();
      await expect(page.locator(".diff .t-string").first()).toBeVisible();
      await expect(page.locator("body")).not.toContainText(world.root);
      await page.mouse.move(0, 0);
      await picture(page, PICTURE);
    } finally {
      world.end();
    }
  });
});

// The scene stays in the gallery's folder, and is used again.
test("every view, light and dark, full and empty, wide and narrow", async ({ page }) => {
  test.skip(!GALLERY);
  const world = new World(join(GALLERY!, "scene"));
  try {
    const repo = existsSync(world.at("flask").path) ? world.at("flask") : work(world);
    const { origin } = await open(page, repo);
    const { conversations } = repo.json<{ conversations: { id: string }[] }>("conversations");
    const empty = ["", "timeline", "failures", "notes", "files", "conversations"];
    const full = [
      "",
      "timeline",
      "failures",
      "notes",
      "notes?state=changed",
      `files?path=${PROVIDER}&line=178`,
      "files",
      `conversations/${conversations[1]!.id}`,
      `timeline/${repo.git("rev-parse", "HEAD")}`,
      "status",
    ];
    const views = [...full, ...empty.map((view) => `${view}?in=${world.at("empty").path}`)];
    world.repo("empty");
    for (const [at, view] of views.entries()) {
      await page.goto(`${origin}/${view}`);
      for (const width of [1280, 640]) {
        await page.setViewportSize({ width, height: 800 });
        for (const colorScheme of ["light", "dark"] as const) {
          await page.emulateMedia({ colorScheme });
          await picture(page, join(GALLERY!, `${at}-${/^\w*/.exec(view)![0] || "now"}-${width}-${colorScheme}.png`));
        }
      }
    }
  } finally {
    world.end({ keepsFiles: true });
  }
});
