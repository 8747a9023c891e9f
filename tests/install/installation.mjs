// Installs from the tarball, the Debian package and a clone, deletes the source, and searches with what was installed.
import assert from "node:assert/strict";
import { copyFileSync, existsSync, mkdirSync, readFileSync, readdirSync, renameSync, rmSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ROOT, check, output, startServer, temporaryFolder } from "../web/harness.mjs";

const work = temporaryFolder();
const version = /^VERSION := (.*)/m.exec(readFileSync(join(ROOT, "Makefile"), "utf8"))[1];
const packageFile = join(work, "alignd.deb");

function make(cwd, ...args) {
  // `make test` has tried the optimiser, which takes most of a build's time.
  const env = { MAKEFLAGS: "", VARIANT: "", CFLAGS: "-O0" };
  return output("make", [`-j${availableParallelism()}`, ...args], { cwd, env });
}

async function expectWorking(prefix) {
  const server = await startServer({ program: join(prefix, "bin/alignd") });
  const alignctl = (...args) =>
    output(join(prefix, "bin/alignctl"), ["--url", server.url, ...args], { cwd: server.folder });
  copyFileSync(join(ROOT, "tests/data/files/gzip.fa.gz"), join(server.folder, "three.fa.gz"));
  await alignctl("dataset", "put", "three", "three.fa.gz");
  const hits = await alignctl("search", "three.fa.gz", "@three", "--top", "1");
  assert.deepEqual(hits.match(/^\S+\t\S+/gm), ["seq1\tseq1", "seq2\tseq2", "seq3\tseq3"]);
  assert.match(await server.text("/"), /web\/main\.js/);
  assert.match(await server.text("/web/main.js"), /import/);
  await server.stop();

  const manuals = join(prefix, "share/man/man1");
  const manual = async (name) => {
    const file = readdirSync(manuals).find((found) => found.startsWith(`${name}.1`));
    // Bold letters are struck twice.
    return (await output("mandoc", ["-T", "ascii", join(manuals, file)])).replace(/.[\b]/g, "");
  };
  assert.match(await manual("alignd"), /--max-top N\s+Hits/);
  assert.match(await manual("alignctl"), /--hits-per-target N\s+Hits/);
}

await check("the tarball installs, and builds the Debian package", async () => {
  const source = join(work, `alignd-${version}`);
  const prefix = join(work, "from tarball");
  await make(ROOT, "dist");
  await output("tar", ["-xf", join(ROOT, `build/alignd-${version}.tar.gz`), "-C", work]);
  assert.equal(
    await output("find", [source, "-name", "node_modules", "-o", "-name", ".git", "-o", "-name", "*.o"]),
    "",
  );
  await make(source, "install", `PREFIX=${prefix}`);
  await make(source, "deb");
  const built = readdirSync(join(source, "build")).find((name) => name.endsWith(".deb"));
  renameSync(join(source, "build", built), packageFile);
  rmSync(source, { recursive: true });
  await expectWorking(prefix);
  await output("systemd-analyze", ["verify", "--man=no", join(prefix, "lib/systemd/system/alignd.service")]);
});

await check("the Debian package installs and is purged", async () => {
  const root = join(work, "root");
  const dpkg = (...args) =>
    output("dpkg", [`--root=${root}`, "--log=/dev/null", "--force-not-root,script-chrootless,bad-path", ...args]);
  mkdirSync(join(root, "var/lib/dpkg"), { recursive: true });
  // The empty root has no libraries, so apt is asked instead whether this machine could meet the dependencies.
  assert.match(await output("apt-get", ["--simulate", "--reinstall", "install", packageFile]), /^Inst alignd /m);
  await dpkg("--force-depends", "--install", packageFile);
  await expectWorking(join(root, "usr"));
  const unit = readFileSync(join(root, "usr/lib/systemd/system/alignd.service"), "utf8");
  assert.match(unit, /^ExecStart="\/usr\/bin\/alignd"$/m);
  await dpkg("--purge", "alignd");
  assert.ok(!existsSync(join(root, "usr")) && !existsSync(join(root, "etc")));
});

await check("the service gets only the groups that the system has", async () => {
  const [generator, units] = [join(ROOT, "server/packaging/groups-generator.sh"), temporaryFolder()];
  const present = readFileSync("/etc/group", "utf8").match(/^(video|render)(?=:)/gm);
  await output("sh", [generator, units]);
  const [, named] = /^SupplementaryGroups=(.*)/m.exec(
    readFileSync(join(units, "alignd.service.d/groups.conf"), "utf8"),
  );
  assert.deepEqual(named.trim().split(" "), [...present]);
  assert.doesNotMatch(
    readFileSync(join(ROOT, "server/packaging/alignd.service.in"), "utf8"),
    /^(Group|SupplementaryGroups)=/m,
  );
});

await check("a clone installs under DESTDIR, and uninstalls", async () => {
  const source = join(work, "clone");
  const [kept, removed] = [join(work, "kept"), join(work, "removed")];
  await output("git", ["clone", "--quiet", pathToFileURL(ROOT).href, source]);
  await make(source, "install", `DESTDIR=${kept}`);
  await make(source, "install", `DESTDIR=${removed}`);
  await make(source, "uninstall", `DESTDIR=${removed}`);
  assert.equal(await output("find", [removed, "-type", "f", "-o", "-name", "*alignd*", "-path", "*/doc/*"]), "");
  assert.equal(await output("git", ["status", "--porcelain"], { cwd: source }), "");
  rmSync(source, { recursive: true });
  await expectWorking(join(kept, "usr/local"));
});
