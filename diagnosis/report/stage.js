// Draws triangles with a depth buffer of its own, so that the replay needs no WebGL.

const LIGHT = unit([0.45, -0.4, 1]);
const NEAR = 0.05;
const TABLE = { x: [-0.25, 0.85], y: [-0.55, 0.55], grid: 0.1 };
const SHADOW = 0x38000000;

function unit(v) {
  const length = Math.hypot(...v) || 1;
  return v.map((x) => x / length);
}

function cross(a, b) {
  return [a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]];
}

function prepared(solid, quantum) {
  const vertices = Float32Array.from(solid.vertices, (x) => x * quantum);
  const normals = new Float32Array(vertices.length);
  const at = (index) => vertices.subarray(3 * index, 3 * index + 3);
  for (let t = 0; t < solid.triangles.length; t += 3) {
    const corners = solid.triangles.slice(t, t + 3);
    const [a, b, c] = corners.map(at);
    const normal = cross(b.map((x, k) => x - a[k]), c.map((x, k) => x - a[k]));
    for (const corner of corners) normal.forEach((x, k) => (normals[3 * corner + k] += x));
  }
  for (let v = 0; v < normals.length; v += 3) normals.set(unit([...normals.subarray(v, v + 3)]), v);
  const count = vertices.length / 3;
  return { ...solid, vertices, normals, lit: new Float32Array(4 * count), cast: new Float32Array(4 * count) };
}

function rotation(w, x, y, z) {
  const s = 2 / (w * w + x * x + y * y + z * z);
  return [
    1 - s * (y * y + z * z), s * (x * y - w * z), s * (x * z + w * y),
    s * (x * y + w * z), 1 - s * (x * x + z * z), s * (y * z - w * x),
    s * (x * z - w * y), s * (y * z + w * x), 1 - s * (x * x + y * y),
  ];
}

class Stage {
  constructor(canvas, film, solids, quantum) {
    Object.assign(this, { canvas, film, solids, quantum, layer: document.createElement("canvas") });
  }

  // `camera` is { azimuth, elevation, distance }. `fine` draws more pixels, for a still picture.
  draw(frame, camera, goal, fine) {
    const { canvas } = this;
    const density = fine ? 2 : 1;
    this.resize(Math.round(canvas.clientWidth * density), Math.round(canvas.clientHeight * density));
    if (!this.image) return;
    this.aim(camera);
    this.pixels.fill(0);
    this.depths.fill(0);
    for (const solid of this.solids) this.pose(solid, frame);
    for (const solid of this.solids) this.fill(solid.cast, solid.triangles, null);
    for (const solid of this.solids) this.fill(solid.lit, solid.triangles, solid.color);
    this.layer.getContext("2d").putImageData(this.image, 0, 0);
    const pen = canvas.getContext("2d");
    pen.clearRect(0, 0, canvas.width, canvas.height);
    this.drawTable(pen, density);
    pen.drawImage(this.layer, 0, 0);
    if (goal) this.drawGoal(pen, goal, density);
  }

  resize(width, height) {
    if (!width || !height || (this.image?.width === width && this.image.height === height)) return;
    for (const canvas of [this.canvas, this.layer]) Object.assign(canvas, { width, height });
    this.image = new ImageData(width, height);
    this.pixels = new Uint32Array(this.image.data.buffer);
    this.depths = new Float32Array(width * height);
  }

  aim({ azimuth, elevation, distance }) {
    const flat = Math.cos(elevation);
    this.back = [flat * Math.cos(azimuth), flat * Math.sin(azimuth), Math.sin(elevation)];
    this.right = unit(cross([0, 0, 1], this.back));
    this.up = cross(this.back, this.right);
    this.eye = [0.42, 0, 0.16].map((x, k) => x + distance * this.back[k]);
    this.focal = 1.85 * Math.min(this.image.height, this.image.width * 0.8);
  }

  // Writes a point's pixel and its inverse depth, which is 0 if it is behind the camera.
  project(x, y, z, into, at) {
    const { eye, back, right, up, focal, image } = this;
    x -= eye[0], y -= eye[1], z -= eye[2];
    const depth = -(x * back[0] + y * back[1] + z * back[2]);
    const inverse = depth > NEAR ? 1 / depth : 0;
    into[at] = image.width / 2 + focal * inverse * (x * right[0] + y * right[1] + z * right[2]);
    into[at + 1] = image.height / 2 - focal * inverse * (x * up[0] + y * up[1] + z * up[2]);
    into[at + 2] = inverse;
    return into;
  }

  pose({ body, vertices, normals, lit, cast }, frame) {
    const at = 7 * (frame * this.film.bodies + body);
    const [px, py, pz, ...turn] = Array.from(this.film.poses.subarray(at, at + 7), (x) => x * this.quantum);
    const r = rotation(...turn);
    const local = (v) => [0, 1, 2].map((k) => r[k] * v[0] + r[3 + k] * v[1] + r[6 + k] * v[2]);
    const [sun, view] = [local(LIGHT), local(this.back)];
    for (let v = 0, out = 0; v < vertices.length; v += 3, out += 4) {
      const a = vertices[v], b = vertices[v + 1], c = vertices[v + 2];
      const x = px + r[0] * a + r[1] * b + r[2] * c;
      const y = py + r[3] * a + r[4] * b + r[5] * c;
      const z = pz + r[6] * a + r[7] * b + r[8] * c;
      this.project(x, y, z, lit, out);
      this.project(x - (z * LIGHT[0]) / LIGHT[2], y - (z * LIGHT[1]) / LIGHT[2], 0, cast, out);
      const sunlit = normals[v] * sun[0] + normals[v + 1] * sun[1] + normals[v + 2] * sun[2];
      const facing = normals[v] * view[0] + normals[v + 1] * view[1] + normals[v + 2] * view[2];
      lit[out + 3] = Math.min(1, 0.52 + 0.3 * sunlit + 0.28 * Math.max(facing, 0));
    }
  }

  // With no `color`, the triangles are shadows.
  fill(points, triangles, color) {
    const { pixels, depths, image: { width, height } } = this;
    const [red, green, blue] = color ?? [0, 0, 0];
    for (let t = 0; t < triangles.length; t += 3) {
      const a = 4 * triangles[t], b = 4 * triangles[t + 1], c = 4 * triangles[t + 2];
      const ax = points[a], ay = points[a + 1];
      const bx = points[b] - ax, by = points[b + 1] - ay, cx = points[c] - ax, cy = points[c + 1] - ay;
      const area = bx * cy - by * cx;
      if (!(area < 0 && points[a + 2] && points[b + 2] && points[c + 2])) continue;
      const left = Math.max(0, Math.ceil(ax + Math.min(0, bx, cx)));
      const right = Math.min(width - 1, Math.floor(ax + Math.max(0, bx, cx)));
      const top = Math.max(0, Math.ceil(ay + Math.min(0, by, cy)));
      const bottom = Math.min(height - 1, Math.floor(ay + Math.max(0, by, cy)));
      const du = cy / area, dv = -by / area;
      const z0 = points[a + 2], z1 = points[b + 2] - z0, z2 = points[c + 2] - z0;
      const s0 = points[a + 3], s1 = points[b + 3] - s0, s2 = points[c + 3] - s0;
      for (let y = top; y <= bottom; y++) {
        let u = ((left - ax) * cy - (y - ay) * cx) / area;
        let v = ((y - ay) * bx - (left - ax) * by) / area;
        for (let at = y * width + left, end = y * width + right; at <= end; at++, u += du, v += dv) {
          if (u < -1e-6 || v < -1e-6 || u + v > 1 + 1e-6) continue;
          const inverse = z0 + u * z1 + v * z2;
          if (!color) pixels[at] = SHADOW;
          else if (inverse > depths[at]) {
            const shade = s0 + u * s1 + v * s2;
            depths[at] = inverse;
            pixels[at] = 0xff000000 | ((blue * shade) << 16) | ((green * shade) << 8) | (red * shade);
          }
        }
      }
    }
  }

  drawTable(pen, density) {
    const style = getComputedStyle(this.canvas);
    const { x: [x0, x1], y: [y0, y1], grid } = TABLE;
    Object.assign(pen, { fillStyle: style.color, strokeStyle: "#8883", lineWidth: density * 0.6 });
    for (let x = x0; x < x1 - grid / 2; x += grid) {
      for (let y = y0; y < y1 - grid / 2; y += grid) {
        const tile = [[x, y], [x + grid, y], [x + grid, y + grid], [x, y + grid]];
        const corners = tile.map(([u, v]) => this.project(u, v, 0, [], 0));
        if (!corners.every((corner) => corner[2])) continue;
        pen.beginPath();
        for (const [u, v] of corners) pen.lineTo(u, v);
        pen.closePath();
        pen.fill();
        pen.stroke();
      }
    }
  }

  drawGoal(pen, goal, density) {
    const [x, y, inverse] = this.project(...goal, [], 0);
    for (const [strokeStyle, width] of inverse ? [["#0008", 3], ["#fff", 1.5]] : []) {
      Object.assign(pen, { strokeStyle, lineWidth: width * density });
      pen.beginPath();
      pen.arc(x, y, 5 * density, 0, 2 * Math.PI);
      pen.stroke();
    }
  }
}
