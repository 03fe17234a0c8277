-- Makes one thread of wrk follow the protocol in benchmarks/README.md, with a request as the unit of work.
-- Between turns it blocks on its input and keeps its connections. The argument is the service's file of requests.

local ffi = require("ffi")
ffi.cdef([[
  typedef struct { long seconds, nanos; } timespec;
  int clock_gettime(int clock, timespec *time);
  int getpid(void);
  int kill(int pid, int signal);
]])
local CLOCK_MONOTONIC = 1
local SIGINT = 2
local REQUEST_ID = "X-Request-Id"

local requests = {}
local last_sent = 0
-- The first response to each request, which every later one must equal.
local bodies = {}
local unanswered = 0
local checksum
local turn
local time = ffi.new("timespec")

local function now_nanos()
  ffi.C.clock_gettime(CLOCK_MONOTONIC, time)
  return tonumber(time.seconds) * 1e9 + tonumber(time.nanos)
end

local function fail(message)
  io.stderr:write("wrk: ", message, "\n")
  os.exit(1)
end

local function digest_bodies()
  local sum = 0
  for _, body in ipairs(bodies) do
    for i = 1, #body do
      sum = (sum * 31 + body:byte(i)) % 1000000000039
    end
  end
  return sum
end

local function await_turn()
  local line = io.read()
  if line then
    turn = { length_nanos = tonumber(line), start_nanos = now_nanos(), units = 0 }
  else
    -- Only this signal makes wrk end before its time and still call done().
    turn = nil
    ffi.C.kill(ffi.C.getpid(), SIGINT)
  end
end

local function check(status, id, body)
  if status < 200 or status > 299 or not requests[id] then
    fail(string.format("status %d for request %s: %s", status, tostring(id), body))
  elseif not bodies[id] then
    bodies[id] = body
    unanswered = unanswered - 1
  elseif bodies[id] ~= body then
    fail(string.format("the response to request %d changed from\n%s\nto\n%s", id, bodies[id], body))
  end
end

function init(args)
  for line in io.lines(args[1]) do
    local method, path, json = line:match("^(%S+)\t(%S+)\t(.*)$")
    local headers = { [REQUEST_ID] = tostring(#requests + 1), Accept = "application/json" }
    if json == "" then
      json = nil
    else
      headers["Content-Type"] = "application/json"
    end
    table.insert(requests, wrk.format(method, path, headers, json))
  end
  unanswered = #requests
  await_turn()
end

function request()
  last_sent = last_sent % #requests + 1
  return requests[last_sent]
end

function response(status, headers, body)
  check(status, tonumber(headers[REQUEST_ID]), body)
  if not turn then
    return
  end
  turn.units = turn.units + 1
  local elapsed_nanos = now_nanos() - turn.start_nanos
  -- The first turn lasts until every request has its response, so that the checksum covers them all.
  if elapsed_nanos >= turn.length_nanos and unanswered == 0 then
    checksum = checksum or digest_bodies()
    io.write(string.format("\n@turn units=%d nanos=%.0f checksum=%.0f\n", turn.units, elapsed_nanos, checksum))
    io.flush()
    await_turn()
  end
end

-- wrk counts a request that spans a pause as a timeout, so those are no errors. benchmarks/run notices a hang.
function done(summary, latency)
  local errors = summary.errors
  if errors.connect + errors.read + errors.write > 0 then
    fail(string.format("socket errors: %d connect, %d read, %d write", errors.connect, errors.read, errors.write))
  end
  io.write(string.format("\n@latency p99_micros=%.0f\n", latency:percentile(99)))
end
