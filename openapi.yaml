openapi: 3.1.0
info:
  title: alignd
  version: 0.1.0
  summary: Exact sequence alignment and pattern matching over HTTP.
  description: |
    A job's body is JSON, whatever its Content-Type says, or a multipart form with the same field names. A field that
    is null counts as absent, and one that is unknown is refused. Positions count from 1 and include both ends.
    Every error is a problem document (RFC 9457) with a stable `code`, and every response has an `X-Request-Id`.
    Later versions may add members to responses.
servers:
  - url: /
    description: The server that sent this document.
security:
  - apiKey: []
  - {}
tags:
  - { name: compute, description: Run a job and wait for its result. }
  - { name: jobs, description: Jobs that are kept on disk and outlive the connection. }
  - { name: datasets, description: Stored inputs. }
  - { name: server, description: "Health, limits, devices and the web page." }
  - { name: cluster, description: Servers that share work. }

paths:
  /v1/align:
    post:
      operationId: align
      tags: [compute]
      summary: Align pairs of sequences
      parameters:
        - { $ref: "#/components/parameters/format" }
        - { $ref: "#/components/parameters/columns" }
        - { $ref: "#/components/parameters/header" }
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/AlignRequest" } }
          multipart/form-data: { schema: { $ref: "#/components/schemas/JobForm" } }
      responses:
        "200":
          description: The result, in the form that `format` names.
          headers: { Alignd-Warning: { $ref: "#/components/headers/Warning" } }
          content:
            application/json: { schema: { $ref: "#/components/schemas/AlignResult" } }
            text/tab-separated-values: { schema: { type: string } }
            application/xml: { schema: { type: string } }
            text/plain: { schema: { type: string } }
        "429": { $ref: "#/components/responses/TryLater" }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /v1/search:
    post:
      operationId: search
      tags: [compute]
      summary: Find the best targets for each query
      parameters:
        - { $ref: "#/components/parameters/format" }
        - { $ref: "#/components/parameters/columns" }
        - { $ref: "#/components/parameters/header" }
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/SearchRequest" } }
          multipart/form-data: { schema: { $ref: "#/components/schemas/JobForm" } }
      responses:
        "200":
          description: The result, in the form that `format` names.
          headers: { Alignd-Warning: { $ref: "#/components/headers/Warning" } }
          content:
            application/json: { schema: { $ref: "#/components/schemas/SearchResult" } }
            text/tab-separated-values: { schema: { type: string } }
            application/xml: { schema: { type: string } }
            text/plain: { schema: { type: string } }
        "429": { $ref: "#/components/responses/TryLater" }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /v1/gapmis:
    post:
      operationId: gapmis
      tags: [compute]
      summary: Align whole queries with at most one gap
      parameters:
        - { $ref: "#/components/parameters/format" }
        - { $ref: "#/components/parameters/columns" }
        - { $ref: "#/components/parameters/header" }
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/GapmisRequest" } }
          multipart/form-data: { schema: { $ref: "#/components/schemas/JobForm" } }
      responses:
        "200":
          description: The result, in the form that `format` names.
          headers: { Alignd-Warning: { $ref: "#/components/headers/Warning" } }
          content:
            application/json: { schema: { $ref: "#/components/schemas/GapmisResult" } }
            text/tab-separated-values: { schema: { type: string } }
            text/plain: { schema: { type: string } }
        "429": { $ref: "#/components/responses/TryLater" }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /v1/match:
    post:
      operationId: match
      tags: [compute]
      summary: Count and locate patterns
      parameters:
        - { $ref: "#/components/parameters/format" }
        - { $ref: "#/components/parameters/columns" }
        - { $ref: "#/components/parameters/header" }
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/MatchRequest" } }
          multipart/form-data: { schema: { $ref: "#/components/schemas/JobForm" } }
      responses:
        "200":
          description: The result, in the form that `format` names.
          headers: { Alignd-Warning: { $ref: "#/components/headers/Warning" } }
          content:
            application/json: { schema: { $ref: "#/components/schemas/MatchResult" } }
            text/tab-separated-values: { schema: { type: string } }
            text/plain: { schema: { type: string } }
        "429": { $ref: "#/components/responses/TryLater" }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /v1/pcr:
    post:
      operationId: pcr
      tags: [compute]
      summary: Find the amplicons of primer pairs
      parameters:
        - { $ref: "#/components/parameters/format" }
        - { $ref: "#/components/parameters/columns" }
        - { $ref: "#/components/parameters/header" }
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/PcrRequest" } }
          multipart/form-data: { schema: { $ref: "#/components/schemas/JobForm" } }
      responses:
        "200":
          description: The result, in the form that `format` names.
          headers: { Alignd-Warning: { $ref: "#/components/headers/Warning" } }
          content:
            application/json: { schema: { $ref: "#/components/schemas/PcrResult" } }
            text/tab-separated-values: { schema: { type: string } }
            text/plain: { schema: { type: string } }
        "429": { $ref: "#/components/responses/TryLater" }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /v1/nbody:
    post:
      operationId: nbody
      tags: [compute]
      summary: Simulate bodies under gravity
      parameters:
        - { $ref: "#/components/parameters/format" }
        - { $ref: "#/components/parameters/columns" }
        - { $ref: "#/components/parameters/header" }
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/NbodyRequest" } }
          multipart/form-data: { schema: { $ref: "#/components/schemas/JobForm" } }
      responses:
        "200":
          description: The result, in the form that `format` names.
          headers: { Alignd-Warning: { $ref: "#/components/headers/Warning" } }
          content:
            application/json: { schema: { $ref: "#/components/schemas/NbodyResult" } }
            text/tab-separated-values: { schema: { type: string } }
        "429": { $ref: "#/components/responses/TryLater" }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /v1/vector-add:
    post:
      operationId: vectorAdd
      tags: [compute]
      summary: Add two arrays of integers
      parameters:
        - { $ref: "#/components/parameters/format" }
        - { $ref: "#/components/parameters/columns" }
        - { $ref: "#/components/parameters/header" }
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/VectorAddRequest" } }
          multipart/form-data: { schema: { $ref: "#/components/schemas/JobForm" } }
      responses:
        "200":
          description: The result, in the form that `format` names.
          headers: { Alignd-Warning: { $ref: "#/components/headers/Warning" } }
          content:
            application/json: { schema: { $ref: "#/components/schemas/VectorAddResult" } }
            text/tab-separated-values: { schema: { type: string } }
        "429": { $ref: "#/components/responses/TryLater" }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }

  /v1/jobs:
    post:
      operationId: submitJob
      tags: [jobs]
      summary: Submit a job
      parameters:
        - name: Idempotency-Key
          in: header
          description: The same key and request give the same job again; with another request it is a 409.
          schema: { type: string, minLength: 1, maxLength: 255 }
      requestBody:
        required: true
        content:
          application/json: { schema: { $ref: "#/components/schemas/JobRequest" } }
          multipart/form-data: { schema: { $ref: "#/components/schemas/JobForm" } }
      responses:
        "202":
          description: The job is on disk.
          headers:
            Location: { required: true, description: The job's path., schema: { type: string } }
            Idempotent-Replayed: { description: The key had been used for this job before., schema: { type: boolean } }
          content:
            application/json: { schema: { $ref: "#/components/schemas/Job" } }
        "429": { $ref: "#/components/responses/TryLater" }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
    get:
      operationId: listJobs
      tags: [jobs]
      summary: List the caller's jobs, newest first
      parameters:
        - name: limit
          in: query
          schema: { type: integer, minimum: 1, maximum: 1000, default: 100 }
        - name: cursor
          in: query
          description: The `next` of the page before.
          schema: { type: string }
        - name: state
          in: query
          schema: { $ref: "#/components/schemas/JobState" }
      responses:
        "200":
          description: One page.
          content:
            application/json: { schema: { $ref: "#/components/schemas/JobPage" } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /v1/jobs/{id}:
    get:
      operationId: getJob
      tags: [jobs]
      summary: Look at a job, or wait for its end
      parameters:
        - { $ref: "#/components/parameters/jobId" }
        - name: wait
          in: query
          description: Seconds to wait for the job to end; no longer than max_request_seconds.
          schema: { type: number, minimum: 0, default: 0 }
      responses:
        "200":
          description: The job.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Job" } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteJob
      tags: [jobs]
      summary: Stop a job and forget it
      parameters:
        - { $ref: "#/components/parameters/jobId" }
      responses:
        "204": { description: It is gone. }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /v1/jobs/{id}/result:
    get:
      operationId: getJobResult
      tags: [jobs]
      summary: Fetch a job's result
      description: >-
        A 409 until the job has succeeded.
      parameters:
        - { $ref: "#/components/parameters/jobId" }
        - { $ref: "#/components/parameters/format" }
        - { $ref: "#/components/parameters/columns" }
        - { $ref: "#/components/parameters/header" }
      responses:
        "200":
          description: The result, in the form that `format` names.
          headers: { Alignd-Warning: { $ref: "#/components/headers/Warning" } }
          content:
            application/json: { schema: { $ref: "#/components/schemas/Result" } }
            text/tab-separated-values: { schema: { type: string } }
            application/xml: { schema: { type: string } }
            text/plain: { schema: { type: string } }
        "429": { $ref: "#/components/responses/TryLater" }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /v1/jobs/{id}/events:
    get:
      operationId: followJob
      tags: [jobs]
      summary: Follow a job's progress
      parameters:
        - { $ref: "#/components/parameters/jobId" }
      responses:
        "200":
          description: Server-sent events, until the job ends. The data of each is the job.
          content:
            text/event-stream:
              schema: { type: string, x-data: { $ref: "#/components/schemas/Job" } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /v1/jobs/{id}/cancel:
    post:
      operationId: cancelJob
      tags: [jobs]
      summary: Stop a job
      parameters:
        - { $ref: "#/components/parameters/jobId" }
      responses:
        "200":
          description: The job; one that had ended already is unchanged.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Job" } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }

  /v1/datasets:
    get:
      operationId: listDatasets
      tags: [datasets]
      summary: List the datasets
      responses:
        "200":
          description: Every dataset that the key may read, by name.
          content:
            application/json: { schema: { $ref: "#/components/schemas/DatasetList" } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /v1/datasets/{name}:
    put:
      operationId: putDataset
      tags: [datasets]
      summary: Store a file under a name
      parameters:
        - { $ref: "#/components/parameters/datasetName" }
        - name: type
          in: query
          description: Without it, DNA or protein is detected. `text` keeps the bytes as they are.
          schema: { $ref: "#/components/schemas/DatasetType" }
        - name: readers
          in: query
          description: >-
            `all`, or names of keys with commas between; empty for the owner alone. Without it a new dataset is its
            owner's alone, and one that is replaced keeps its readers.
          schema: { type: string }
        - name: circular
          in: query
          description: For every record. Without it, a record is circular where its GenBank or EMBL header says so.
          schema: { type: boolean }
        - name: If-None-Match
          in: header
          description: With `*`, a name that is taken gets a 412.
          schema: { type: string, enum: ["*"] }
      requestBody:
        required: true
        description: FASTA, FASTQ, GenBank, EMBL, PIR, Clustal, Stockholm, .ab1 or text; plain, gzip, xz, bzip2 or zstd.
        content:
          application/octet-stream: { schema: { type: string, format: binary } }
      responses:
        "200":
          description: It has replaced an earlier dataset.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Dataset" } }
        "201":
          description: The name is new.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Dataset" } }
        "429": { $ref: "#/components/responses/TryLater" }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
    get:
      operationId: getDataset
      tags: [datasets]
      summary: Describe a dataset
      parameters:
        - { $ref: "#/components/parameters/datasetName" }
      responses:
        "200":
          description: The dataset.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Dataset" } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
    patch:
      operationId: shareDataset
      tags: [datasets]
      summary: Change who may read a dataset
      parameters:
        - { $ref: "#/components/parameters/datasetName" }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [readers]
              properties:
                readers: { $ref: "#/components/schemas/Readers" }
      responses:
        "200":
          description: The dataset.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Dataset" } }
        "429": { $ref: "#/components/responses/TryLater" }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
    delete:
      operationId: deleteDataset
      tags: [datasets]
      summary: Remove a dataset
      parameters:
        - { $ref: "#/components/parameters/datasetName" }
      responses:
        "204": { description: It is gone. Running jobs keep the version they started with. }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /v1/datasets/{name}/sequences:
    post:
      operationId: fetchSequences
      tags: [datasets]
      summary: Fetch many sequences, or the whole dataset, as FASTA
      parameters:
        - { $ref: "#/components/parameters/datasetName" }
      requestBody:
        content:
          application/json:
            schema:
              type: object
              properties:
                ids:
                  type: array
                  items: { type: string }
                  description: >-
                    Each is an id or an accession, perhaps followed by `:START-END` and by `:-` for the reverse
                    complement. Without `ids` the whole dataset comes back.
                skip_missing:
                  type: boolean
                  default: false
                  description: Warns of ids that name no sequence. Otherwise they are a 404, whose `missing` lists them.
      responses:
        "200":
          description: The sequences in the order asked for, or the bytes of a dataset of text.
          content:
            text/plain: { schema: { type: string } }
            application/octet-stream: { schema: { type: string, format: binary } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /v1/datasets/{name}/sequences/{id}:
    get:
      operationId: getSequence
      tags: [datasets]
      summary: Look a sequence up
      parameters:
        - { $ref: "#/components/parameters/datasetName" }
        - name: id
          in: path
          required: true
          schema: { type: string }
        - name: start
          in: query
          schema: { type: integer, format: int64, minimum: 1, default: 1 }
        - name: end
          in: query
          description: By default, and at most, the last letter.
          schema: { type: integer, format: int64, minimum: 1 }
      responses:
        "200":
          description: The letters as they were uploaded.
          content:
            application/json: { schema: { $ref: "#/components/schemas/StoredSequence" } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }

  /blast/Blast.cgi:
    get:
      operationId: getBlastSearch
      tags: [jobs]
      summary: NCBI's URL API, for CMD=Get
      description: The query holds the parameters of `BlastParameters`.
      security: &blastSecurity [{ apiKey: [] }, { apiKeyAsPassword: [] }]
      responses: &blastResponses
        "200":
          description: >-
            The result, or a page with `RID = ` or with `Status=`. Biopython and BioPerl get a refused search as a page
            with `<p class="error">`.
          content:
            text/html: { schema: { type: string } }
            text/plain: { schema: { type: string } }
            text/tab-separated-values: { schema: { type: string } }
            application/xml: { schema: { type: string } }
        "429": { $ref: "#/components/responses/TryLater" }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX:
          description: A refusal, or the page of a search that is unknown (404) or has failed (409).
          content:
            application/problem+json: { schema: { $ref: "#/components/schemas/Problem" } }
            text/html: { schema: { type: string } }
        5XX: { $ref: "#/components/responses/Problem" }
    post:
      operationId: postBlastCommand
      tags: [jobs]
      summary: NCBI's URL API, for CMD=Put, Get and Delete
      security: *blastSecurity
      requestBody: &blastBody
        description: The parameters may stand in the query too.
        content:
          application/x-www-form-urlencoded: { schema: { $ref: "#/components/schemas/BlastParameters" } }
      responses: *blastResponses
    put:
      operationId: putBlastCommand
      tags: [jobs]
      summary: The same as POST
      security: *blastSecurity
      requestBody: *blastBody
      responses: *blastResponses

  /v1/devices:
    get:
      operationId: listDevices
      tags: [server]
      summary: List the devices and their health
      responses:
        "200":
          description: The devices in use.
          content:
            application/json: { schema: { $ref: "#/components/schemas/DeviceList" } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /v1/matrices:
    get:
      operationId: listMatrices
      tags: [server]
      summary: List the built-in matrices and presets
      responses:
        "200":
          description: All of them.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Catalogue" } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /v1/info:
    get:
      operationId: getInfo
      tags: [server]
      summary: Show the version and the limits
      responses:
        "200":
          description: The server's settings.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Info" } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /healthz:
    get:
      operationId: getHealth
      tags: [server]
      summary: Tell whether the server is alive
      security: []
      responses:
        "200":
          description: It is.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Health" } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /readyz:
    get:
      operationId: getReadiness
      tags: [server]
      summary: Tell whether the server takes jobs
      security: []
      responses:
        "200":
          description: A device has passed its self-test, and the server is not stopping.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Health" } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /metrics:
    get:
      operationId: getMetrics
      tags: [server]
      summary: Show metrics for Prometheus
      responses:
        "200":
          description: The text format.
          content:
            text/plain: { schema: { type: string } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /openapi.yaml:
    get:
      operationId: getContract
      tags: [server]
      summary: Fetch this document
      security: []
      responses:
        "200":
          description: OpenAPI 3.1.
          content:
            application/yaml: { schema: { type: string } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /:
    get:
      operationId: getPage
      tags: [server]
      summary: Fetch the web page
      security: []
      responses:
        "200":
          description: The page.
          content:
            text/html: { schema: { type: string } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /web/{file}:
    get:
      operationId: getPageFile
      tags: [server]
      summary: Fetch a file of the web page
      parameters:
        - name: file
          in: path
          required: true
          schema: { type: string }
      security: []
      responses:
        "200":
          description: The file.
          content:
            text/html: { schema: { type: string } }
            text/css: { schema: { type: string } }
            text/javascript: { schema: { type: string } }
            text/plain: { schema: { type: string } }
            image/svg+xml: { schema: { type: string } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }

  /v1/cluster:
    get:
      operationId: getCluster
      tags: [cluster]
      summary: List the nodes
      responses:
        "200":
          description: What this node knows of the cluster.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Cluster" } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /v1/cluster/sets/{key}:
    get:
      operationId: getClusterSet
      tags: [cluster]
      summary: Fetch a stored file, for another node
      parameters:
        - name: key
          in: path
          required: true
          schema: { $ref: "#/components/schemas/Sha256" }
      security: [{ clusterSecret: [] }]
      responses:
        "200":
          description: The file.
          content:
            application/octet-stream: { schema: { type: string, format: binary } }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /v1/cluster/jobs:
    post:
      operationId: submitClusterJob
      tags: [cluster]
      summary: Submit a job whose Idempotency-Key this node holds, for another node
      security: [{ clusterSecret: [] }]
      requestBody:
        required: true
        content:
          application/json: { schema: { description: Private to the nodes of one version. } }
      responses:
        "202":
          description: As for POST /v1/jobs.
          content:
            application/json: { schema: { $ref: "#/components/schemas/Job" } }
        "429": { $ref: "#/components/responses/TryLater" }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }
  /v1/cluster/sync:
    post:
      operationId: syncCluster
      tags: [cluster]
      summary: Have this node read the cluster's nodes and dataset names again
      security: [{ clusterSecret: [] }]
      responses:
        "204": { description: It has. }
        "503": { $ref: "#/components/responses/TryLater" }
        4XX: { $ref: "#/components/responses/Problem" }
        5XX: { $ref: "#/components/responses/Problem" }

components:
  securitySchemes:
    apiKey:
      type: http
      scheme: bearer
      description: A secret from --api-keys-file. A server without that file needs none.
    apiKeyAsPassword:
      type: http
      scheme: basic
      description: The same secret as the password, under any name.
    clusterSecret:
      type: http
      scheme: bearer
      description: A token that the nodes of a cluster derive from their shared secret and their version.

  parameters:
    format:
      name: format
      in: query
      description: >-
        `tsv` is BLAST's table for align and search, and the JSON's fields otherwise. `bed` is for matches with
        positions. The others are for alignments with a CIGAR: `fasta` has the targets' letters in each; `blast-xml` is
        BLAST's `-outfmt 5` and needs E-values; `sam`, `pair`, `paf` and `vcf` cannot hold a translated alignment; and
        `vcf`, which is for DNA, has each query's differences from the targets, left-aligned, as a haploid sample.
        `a3m` and `stockholm` are for search: each query with its hits, as a multiple alignment anchored on the query.
      schema: { $ref: "#/components/schemas/Format" }
    columns:
      name: columns
      in: query
      description: >-
        For a `tsv` of alignments, up to 64 names with commas or spaces between. With BLAST's meanings: `std` (qseqid
        sseqid pident length mismatch gapopen qstart qend sstart send evalue bitscore), qacc qaccver qlen sacc saccver
        slen stitle sallseqid sallacc salltitles qseq sseq btop score nident positive ppos gaps qframe sframe frames
        sstrand qcovs qcovhsp. Besides: qtitle cigar bias qcoverage scovs scovhsp scoverage dataset.
      schema: { type: string }
    header:
      name: header
      in: query
      description: For a `tsv` of alignments, names the columns in a first line.
      schema: { type: boolean, default: false }
    jobId: { name: id, in: path, required: true, schema: { type: string } }
    datasetName: { name: name, in: path, required: true, schema: { $ref: "#/components/schemas/DatasetName" } }

  headers:
    Warning:
      description: >-
        One for each warning, with every format. Bytes other than printable ASCII are written as \xHH. After 3,000
        bytes a last one counts the rest.
      schema: { type: string }

  responses:
    Problem:
      description: >-
        400 unreadable, 401 no key, 403 not allowed, 404 not there, 405 wrong method, 408 sent too slowly, 409 conflict,
        412 the name is taken, 413 too large, 422 readable but invalid, 500 a fault of the server, 504 past the
        deadline, 507 the disk or the key's quota is full.
      content:
        application/problem+json: { schema: { $ref: "#/components/schemas/Problem" } }
    TryLater:
      description: The server is full (429), or is starting, stopping or without a working device (503).
      headers:
        Retry-After: { required: true, description: Seconds to wait., schema: { type: integer } }
      content:
        application/problem+json: { schema: { $ref: "#/components/schemas/Problem" } }

  schemas:
    Problem:
      type: object
      required: [status, title, code, detail]
      properties:
        status: { type: integer, minimum: 400, maximum: 599 }
        title: { type: string }
        code:
          type: string
          enum: [unreadable, invalid, unknown_field, limit_exceeded, too_large, unauthorized, forbidden, not_found,
                 method_not_allowed, conflict, precondition_failed, quota_exceeded, slow_client, busy, unavailable,
                 deadline_exceeded, cancelled, disk_full, out_of_memory, damaged, device_failed, internal]
        detail: { type: string, minLength: 1, description: "What was wrong, where, and what is accepted." }
        pointer: { type: string, pattern: "^/", description: "The field, as a JSON pointer into the request." }
        missing: { type: array, items: { type: string }, description: The ids that name no sequence. }

    BlastParameters:
      type: object
      description: >-
        Any other parameter is refused, unless its value turns it off or it cannot change an exact search, as `WORD_SIZE`
        and `EMAIL` cannot.
      required: [CMD]
      properties:
        CMD: { type: string, enum: [Put, Get, Delete] }
        PROGRAM: { type: string, enum: [blastp, blastn, blastx, tblastn, tblastx, megablast] }
        DATABASE: { type: string, description: "Datasets' names, with spaces between." }
        QUERY: { type: string, description: FASTA or a bare sequence. }
        EXPECT: { type: number, default: 10 }
        HITLIST_SIZE: { type: integer, default: 100 }
        PERC_IDENT: { type: number }
        MATRIX_NAME: { type: string, default: BLOSUM62 }
        NUCL_REWARD: { type: number, default: 2 }
        NUCL_PENALTY: { type: number, default: -3 }
        GAPCOSTS: { type: string, description: "BLAST's costs of existence and extension, such as `11 1`." }
        MEGABLAST: { type: string, description: "`on` for megablast's scoring." }
        COMPOSITION_BASED_STATISTICS: { type: string, description: "Anything but `0` turns `composition` on." }
        FILTER: { type: string, default: F, description: "`L` turns `composition` on." }
        GENETIC_CODE: { type: integer, default: 1 }
        DB_GENETIC_CODE: { type: integer, default: 1 }
        RID: { type: string, description: A job's id. }
        FORMAT_OBJECT: { type: string, enum: [Alignment, SearchInfo], default: Alignment }
        FORMAT_TYPE: { type: string, enum: [Text, XML, Tabular], default: Text }
        ALIGNMENT_VIEW: { type: string, enum: [Pairwise, Tabular], default: Pairwise }
        DESCRIPTIONS: { type: integer, description: Targets that the text lists for each query. }
        ALIGNMENTS: { type: integer, description: Targets that the text aligns for each query. }

    Count: { type: integer, format: int64, minimum: 0 }
    Position: { type: integer, format: int64, minimum: 1 }
    OptionalPosition: { type: [integer, "null"], format: int64, minimum: 1, description: Null without letters. }
    Frame: { type: [integer, "null"], minimum: -3, maximum: 3, description: Null on a side that is not translated. }
    Sha256: { type: string, pattern: "^[0-9a-f]{64}$" }
    Warnings: { type: array, items: { type: string } }
    Kind: { type: string, enum: [align, search, gapmis, match, pcr, nbody, vector-add] }
    Format: { type: string, enum: [json, tsv, sam, pair, bed, fasta, blast-xml, blast-text, paf, vcf, a3m, stockholm], default: json }
    Strand: { type: string, enum: ["+", "-"], description: "`-`: the query's or pattern's reverse complement." }
    Strands: { type: string, enum: [forward, both] }
    Alphabet: { type: string, enum: [dna, protein] }
    AlphabetChoice: { type: string, enum: [auto, dna, protein], default: auto }

    # What goes in.

    DatasetName: { type: string, pattern: "^[A-Za-z0-9_][A-Za-z0-9._+-]*$", maxLength: 128 }
    DatasetReference:
      type: object
      required: [dataset]
      properties:
        dataset: { $ref: "#/components/schemas/DatasetName" }
    DatasetsReference:
      type: object
      description: For search alone. They are searched as their concatenation, and each hit names its `dataset`.
      required: [datasets]
      properties:
        datasets: { type: array, minItems: 1, maxItems: 16, items: { $ref: "#/components/schemas/DatasetName" } }
    RecordId:
      oneOf: [{ type: string }, { type: integer, format: int64 }]
    SequenceRecord:
      type: object
      required: [sequence]
      properties:
        id: { $ref: "#/components/schemas/RecordId" }
        description: { type: string }
        sequence: { type: string }
    SequenceItem:
      oneOf: [{ type: string }, { $ref: "#/components/schemas/SequenceRecord" }]
    Sequences:
      description: One bare sequence or pasted FASTA, FASTQ, GenBank, EMBL, PIR, Clustal or Stockholm; a list; or a stored dataset.
      oneOf:
        - type: string
        - { type: array, items: { $ref: "#/components/schemas/SequenceItem" } }
        - { $ref: "#/components/schemas/DatasetReference" }
    Mode:
      type: string
      description: "`semiglobal`: the whole query. `overlap`: at each end, one of the two may be left over for free."
      enum: [local, global, semiglobal, overlap]
      default: local
    FreeEnds:
      type: array
      description: With mode `global`, the ends that may be left over for free.
      items: { type: string, enum: [query_start, query_end, target_start, target_end] }
    AlignmentFields:
      type: object
      description: A gap of length k costs gap_open + (k - 1) * gap_extend. Scores are multiples of 0.001.
      required: [target]
      properties:
        target:
          oneOf: [{ $ref: "#/components/schemas/Sequences" }, { $ref: "#/components/schemas/DatasetsReference" }]
        alphabet: { $ref: "#/components/schemas/AlphabetChoice" }
        preset:
          type: string
          description: Scoring that the other fields override. By default `blast`; for gapmis, `emboss`.
          enum: [blast, emboss, ssearch]
        matrix: { type: string, description: "A name from /v1/matrices, or a matrix's own text in NCBI layout." }
        match: { type: number, format: double }
        mismatch: { type: number, format: double, maximum: 0 }
        gap_open: { type: number, format: double, minimum: 0 }
        gap_extend: { type: number, format: double, minimum: 0 }
        detail: { type: string, enum: [score, cigar, full], default: cigar }
    AlignRequest:
      allOf:
        - { $ref: "#/components/schemas/AlignmentFields" }
        - type: object
          required: [query]
          properties:
            kind: { type: string, enum: [align] }
            query: { $ref: "#/components/schemas/Sequences" }
            mode: { $ref: "#/components/schemas/Mode" }
            free_ends: { $ref: "#/components/schemas/FreeEnds" }
            pairing: { type: string, enum: [all, zip], default: all }
            translate: { $ref: "#/components/schemas/Translate" }
            genetic_code: { $ref: "#/components/schemas/GeneticCode" }
            strand:
              type: string
              enum: [auto, forward, both]
              default: auto
              description: >-
                `auto` is forward, unless a DNA query's reverse complement aligns significantly and clearly better.
                `both` keeps whichever strand scores higher.
      examples: [{ query: HEAGAWGHEE, target: PAWHEAE, mode: global }]
    Translate:
      type: string
      enum: [auto, none, query, target, both]
      default: auto
      description: Which side is read in six frames. `auto` translates the DNA side when the other is protein.
    GeneticCode: { type: integer, minimum: 1, maximum: 33, default: 1, description: The number of NCBI's table. }
    Percentage:
      type: number
      format: double
      minimum: 0
      maximum: 100
      description: For each hit, in per cent. It applies before the limits.
    SearchRequest:
      allOf:
        - { $ref: "#/components/schemas/AlignmentFields" }
        - type: object
          description: Give either `query` or `query_alignment`.
          properties:
            kind: { type: string, enum: [search] }
            query: { $ref: "#/components/schemas/Sequences" }
            query_alignment:
              description: >-
                One multiple alignment in aligned FASTA, A3M, Stockholm or Clustal, or a dataset of type `text` that
                holds one. It is searched as a profile, in mode `local`.
              oneOf: [{ type: string }, { $ref: "#/components/schemas/DatasetReference" }]
            iterations:
              type: integer
              minimum: 1
              maximum: 10
              default: 1
              description: >-
                The most rounds. Each later one searches with a profile of the last one's hits, and a query stops when
                nothing new enters. Above 1 it needs mode `local`, E-values, and a query that is not translated.
                A protein profile's `gap_open` is 11 if the request has no scoring field.
            inclusion_evalue:
              type: number
              format: double
              minimum: 0
              default: 0.003
              description: The highest E-value of a hit that enters the next profile, whatever the result lists.
            mode: { $ref: "#/components/schemas/Mode" }
            free_ends: { $ref: "#/components/schemas/FreeEnds" }
            strand: { $ref: "#/components/schemas/Strands" }
            translate: { $ref: "#/components/schemas/Translate" }
            genetic_code: { $ref: "#/components/schemas/GeneticCode" }
            max_evalue:
              type: number
              format: double
              minimum: 0
              description: >-
                0.05 if the request has none of `top`, `max_targets` and `min_score`; then a copy of the whole query is
                a hit whatever its E-value.
            min_score: { type: number, format: double }
            max_targets: { type: integer, minimum: 1, description: Targets for each query; 500 unless `top` is given. }
            top:
              type: integer
              minimum: 1
              description: Hits for each query. By default all, or 10 without E-values and `max_targets`.
            hits_per_target:
              type: integer
              minimum: 1
              description: Counted over all strands and frames. By default the first, and every significant one.
            composition:
              type: boolean
              default: true
              description: Takes `bias`, for skewed composition and short repeats, off `bits` and `evalue`.
            min_identity: { $ref: "#/components/schemas/Percentage" }
            min_query_coverage: { $ref: "#/components/schemas/Percentage" }
            min_target_coverage: { $ref: "#/components/schemas/Percentage" }
            cull:
              type: integer
              minimum: 0
              description: >-
                Drops a hit whose query range lies mostly inside this many better hits. 0 is none, which is the default
                unless the query is translated; then it is 25.
            circular: { type: boolean, description: For all targets. By default as each record's header says. }
      examples: [{ query: HEAGAWGHEE, target: [PAWHEAE, { id: second, sequence: MKHEAGAWW }], top: 5 }]
    GapmisRequest:
      allOf:
        - { $ref: "#/components/schemas/AlignmentFields" }
        - type: object
          required: [query]
          properties:
            kind: { type: string, enum: [gapmis] }
            query: { $ref: "#/components/schemas/Sequences" }
            max_gap: { type: integer, format: int64, minimum: 0, default: 10 }
            pairing: { type: string, enum: [all, zip, best], default: all }
      examples: [{ query: ACGTTGCA, target: ACGTAATGCAGG, max_gap: 3 }]
    PatternRecord:
      type: object
      required: [pattern]
      properties:
        id: { $ref: "#/components/schemas/RecordId" }
        pattern: { type: string }
    PatternItem:
      oneOf: [{ type: string }, { $ref: "#/components/schemas/PatternRecord" }]
    Patterns:
      description: One pattern, a list, or a stored dataset of lines or FASTA.
      oneOf:
        - type: string
        - { type: array, items: { $ref: "#/components/schemas/PatternItem" } }
        - { $ref: "#/components/schemas/DatasetReference" }
    Text:
      oneOf: [{ type: string }, { $ref: "#/components/schemas/DatasetReference" }]
    MatchRequest:
      type: object
      description: Takes either `text` (exact bytes) or `target` (sequences).
      required: [patterns]
      properties:
        kind: { type: string, enum: [match] }
        patterns: { $ref: "#/components/schemas/Patterns" }
        text: { $ref: "#/components/schemas/Text" }
        target: { $ref: "#/components/schemas/Sequences" }
        alphabet: { $ref: "#/components/schemas/AlphabetChoice" }
        max_mismatches: { type: integer, minimum: 0, maximum: 65535, default: 0 }
        max_edits: { type: integer, minimum: 0, maximum: 100, description: In place of `max_mismatches`; gaps count too. }
        fixed_start: { type: integer, minimum: 0, default: 0, description: A pattern's first letters that take no edit. }
        fixed_end: { type: integer, minimum: 0, default: 0, description: Likewise its last. }
        circular: { type: boolean, description: By default as each record's GenBank or EMBL header says. }
        whole_words: { type: boolean, default: false, description: For `text`. }
        strand: { $ref: "#/components/schemas/Strands" }
        ignore_case: { type: boolean, default: false, description: For ASCII letters in `text`. }
        max_positions:
          $ref: "#/components/schemas/CountOrAll"
          description: For each pattern. By default 0, or with `format=bed` all.
        algorithm: { type: string, enum: [auto, quick-search, set-horspool], default: auto }
      examples: [{ patterns: [GAATTC], target: TTGAATTCAA, max_positions: 10 }]
    CountOrAll:
      oneOf: [{ $ref: "#/components/schemas/Count" }, { type: string, enum: [all] }]
    PrimerPair:
      type: object
      required: [forward, reverse]
      properties: { id: { type: string }, forward: { type: string }, reverse: { type: string } }
    Primers:
      description: One pair, a list, or a table of id, forward and reverse primer, as text or a stored dataset.
      oneOf:
        - { $ref: "#/components/schemas/PrimerPair" }
        - { type: array, items: { $ref: "#/components/schemas/PrimerPair" } }
        - type: string
        - { $ref: "#/components/schemas/DatasetReference" }
    PcrRequest:
      type: object
      required: [primers, target]
      properties:
        kind: { type: string, enum: [pcr] }
        primers: { $ref: "#/components/schemas/Primers" }
        target: { $ref: "#/components/schemas/Sequences" }
        max_mismatches: { type: integer, minimum: 0, maximum: 65535, default: 2, description: For each primer. }
        fixed_end: { type: integer, minimum: 0, default: 3, description: Letters at a primer's 3' end that must match. }
        min_size: { type: integer, format: int64, minimum: 0, default: 0 }
        max_size: { type: integer, format: int64, minimum: 1, default: 5000 }
        circular: { type: boolean, description: By default as each record's GenBank or EMBL header says. }
        max_amplicons:
          $ref: "#/components/schemas/CountOrAll"
          description: To list for each pair. By default 10,000, or with `format=bed` or `fasta` all.
      examples: [{ primers: [{ forward: GATTACAGGC, reverse: CCGTTAGCAT }], target: GATTACAGGCTTTTATGCTAACGG }]
    Vector: { type: array, minItems: 3, maxItems: 3, items: { type: number, format: double } }
    Body:
      type: object
      required: [mass, position]
      properties:
        mass: { type: number, format: double, minimum: 0 }
        position: { $ref: "#/components/schemas/Vector" }
        velocity: { $ref: "#/components/schemas/Vector" }
        collision_time:
          type: [number, "null"]
          format: double
          description: Ignored in a request, so that a result's bodies can start the next run.
    NbodyRequest:
      type: object
      required: [bodies, steps]
      properties:
        kind: { type: string, enum: [nbody] }
        bodies: { type: array, minItems: 1, items: { $ref: "#/components/schemas/Body" } }
        dt: { type: number, format: double, description: Needed unless `steps` is 0. }
        steps: { $ref: "#/components/schemas/Count" }
        softening: { type: number, format: double, minimum: 0, default: 0 }
        integrator: { type: string, enum: [leapfrog, single-step], default: leapfrog }
        precision: { type: string, enum: [double, single], default: double }
        sample_every: { type: integer, format: int64, minimum: 0, default: 0, description: 0 gives no trajectory. }
      examples:
        - { bodies: [{ mass: 1, position: [0, 0, 0] }, { mass: 0, position: [1, 0, 0] }], dt: 0.01, steps: 10 }
    Integers: { type: array, items: { type: integer, format: int64 } }
    VectorAddRequest:
      type: object
      required: [a, b]
      properties:
        kind: { type: string, enum: [vector-add] }
        a: { $ref: "#/components/schemas/Integers" }
        b: { $ref: "#/components/schemas/Integers" }
      examples: [{ a: [1, 2], b: [3, 4] }]
    JobRequest:
      description: The body of a kind's own route, with `kind`.
      required: [kind]
      oneOf:
        - { $ref: "#/components/schemas/AlignRequest" }
        - { $ref: "#/components/schemas/SearchRequest" }
        - { $ref: "#/components/schemas/GapmisRequest" }
        - { $ref: "#/components/schemas/MatchRequest" }
        - { $ref: "#/components/schemas/PcrRequest" }
        - { $ref: "#/components/schemas/NbodyRequest" }
        - { $ref: "#/components/schemas/VectorAddRequest" }
      discriminator:
        propertyName: kind
        mapping:
          align: "#/components/schemas/AlignRequest"
          search: "#/components/schemas/SearchRequest"
          gapmis: "#/components/schemas/GapmisRequest"
          match: "#/components/schemas/MatchRequest"
          pcr: "#/components/schemas/PcrRequest"
          nbody: "#/components/schemas/NbodyRequest"
          vector-add: "#/components/schemas/VectorAddRequest"
    FileContent: { type: string, format: binary, description: "Plain, gzip, xz, bzip2 or zstd." }
    JobForm:
      type: object
      description: >-
        The fields of the JSON body, each as text or a file. A list of words has commas between; `bodies`, `a` and `b`
        are JSON. A field that is left blank counts as absent.
      properties:
        kind: { $ref: "#/components/schemas/Kind" }
        query: { $ref: "#/components/schemas/FileContent" }
        query_alignment: { $ref: "#/components/schemas/FileContent" }
        target: { $ref: "#/components/schemas/FileContent" }
        patterns: { $ref: "#/components/schemas/FileContent" }
        primers: { $ref: "#/components/schemas/FileContent" }
        text: { $ref: "#/components/schemas/FileContent" }
        query_dataset: { $ref: "#/components/schemas/DatasetName" }
        query_alignment_dataset: { $ref: "#/components/schemas/DatasetName" }
        target_dataset: { type: string, description: "A dataset's name. For search it may be repeated, or hold several with commas between." }
        patterns_dataset: { $ref: "#/components/schemas/DatasetName" }
        primers_dataset: { $ref: "#/components/schemas/DatasetName" }
        text_dataset: { $ref: "#/components/schemas/DatasetName" }
      additionalProperties: { type: string }

    # What comes out.

    Scoring:
      type: object
      required: [alphabet, matrix, match, mismatch, gap_open, gap_extend]
      properties:
        alphabet: { $ref: "#/components/schemas/Alphabet" }
        matrix: { type: [string, "null"] }
        match: { type: [number, "null"], format: double }
        mismatch: { type: [number, "null"], format: double }
        gap_open: { type: number, format: double, minimum: 0 }
        gap_extend: { type: number, format: double, minimum: 0 }
    DeviceShare:
      type: object
      required: [name, node, shards]
      properties:
        name: { type: string }
        node: { type: string }
        shards: { $ref: "#/components/schemas/Count" }
    Stats:
      type: object
      description: The work is in `bytes` for match and pcr, in `interactions` for nbody, and otherwise in `cells`.
      required: [seconds, gcups, devices]
      properties:
        seconds: { type: number, format: double, minimum: 0 }
        cells: { type: number, format: double, minimum: 0 }
        cells_computed:
          type: number
          format: double
          minimum: 0
          description: "`cells`, less those that were proved not to matter; with `iterations`, those of every round."
        bytes: { type: number, format: double, minimum: 0 }
        interactions: { type: number, format: double, minimum: 0 }
        gcups: { type: number, format: double, minimum: 0, description: "Billions of those a second, of `cells_computed` where there is that." }
        algorithm: { type: string, description: "For match and pcr, the methods used, with + between." }
        devices: { type: array, items: { $ref: "#/components/schemas/DeviceShare" } }
    Envelope:
      type: object
      required: [scoring, warnings, stats]
      properties:
        scoring:
          description: What was used; null for a kind that does not score.
          oneOf: [{ $ref: "#/components/schemas/Scoring" }, { type: "null" }]
        warnings: { $ref: "#/components/schemas/Warnings" }
        stats: { $ref: "#/components/schemas/Stats" }
    Alignment:
      type: object
      description: >-
        Detail `score` gives the required members, `cigar` adds those from `strand` to `target_frame`, and `full` the
        last three. Positions lie on the forward strand, and on a translated side count bases. Across the origin of a
        circular target, `target_end` is less than `target_start`.
      required: [query, target, query_index, target_index, score]
      dependentRequired:
        cigar: [strand, query_start, query_end, target_start, target_end, length, identities, mismatches, gaps,
                gap_opens, query_length, target_length]
        midline: [cigar, aligned_query, aligned_target]
      properties:
        query: { type: string }
        target: { type: string }
        query_index: { $ref: "#/components/schemas/Count" }
        target_index: { $ref: "#/components/schemas/Count" }
        score: { type: number, format: double }
        strand: { $ref: "#/components/schemas/Strand" }
        query_start: { $ref: "#/components/schemas/OptionalPosition" }
        query_end: { $ref: "#/components/schemas/OptionalPosition" }
        target_start: { $ref: "#/components/schemas/OptionalPosition" }
        target_end: { $ref: "#/components/schemas/OptionalPosition" }
        cigar: { type: string, pattern: "^([1-9][0-9]*[=XID])*$", description: It runs along the target. }
        length: { $ref: "#/components/schemas/Count" }
        identities: { $ref: "#/components/schemas/Count" }
        mismatches: { $ref: "#/components/schemas/Count" }
        gaps: { $ref: "#/components/schemas/Count" }
        gap_opens: { $ref: "#/components/schemas/Count" }
        query_length: { $ref: "#/components/schemas/Count" }
        target_length: { $ref: "#/components/schemas/Count" }
        positives: { $ref: "#/components/schemas/Count" }
        query_frame: { $ref: "#/components/schemas/Frame" }
        target_frame: { $ref: "#/components/schemas/Frame" }
        aligned_query: { type: string }
        aligned_target: { type: string }
        midline: { type: string }
    Hit:
      allOf:
        - { $ref: "#/components/schemas/Alignment" }
        - type: object
          required: [description, bits, evalue]
          properties:
            dataset: { type: string, description: "The target's, in a search of several." }
            bias: { type: [number, "null"], format: double, description: "The bits taken off for composition, or for being in the profile." }
            round:
              type: integer
              minimum: 1
              description: The first round in which it was within `inclusion_evalue`, or else the query's last.
            description: { type: string }
            bits: { type: [number, "null"], format: double }
            evalue:
              type: [number, "null"]
              format: double
              minimum: 0
              description: Null, like `bits`, without published parameters for the scoring.
    QueryHits:
      type: object
      required: [query, hits]
      properties:
        truncated:
          type: [boolean, "null"]
          description: >-
            A limit left out a significant hit. Null in a large DNA search whose list reached a limit that the request
            set: the list is exact, but weaker hits were not looked for. Results that 0.1.0 stored lack it.
        query: { type: string }
        hits: { type: array, items: { $ref: "#/components/schemas/Hit" } }
        rounds: { type: integer, minimum: 1, description: "With `iterations` above 1, how many ran. The hits are the last one's." }
        converged: { type: boolean, description: "With `iterations` above 1, whether the last round added nothing to the profile." }
    GapmisAlignment:
      allOf:
        - { $ref: "#/components/schemas/Alignment" }
        - type: object
          properties:
            gap_length: { $ref: "#/components/schemas/Count" }
            gap_in: { type: [string, "null"], enum: [text, pattern, null] }
            gap_position: { type: [integer, "null"], format: int64, minimum: 0 }
    Locus:
      type: object
      description: Across the origin of a circular record, `end` is less than `start`.
      required: [target, target_index, target_length, start, end, strand]
      properties:
        target: { type: string, description: "The record's id, or `text`." }
        target_index: { $ref: "#/components/schemas/Count" }
        target_length: { $ref: "#/components/schemas/Count" }
        start: { $ref: "#/components/schemas/Position" }
        end: { $ref: "#/components/schemas/Position" }
        strand: { $ref: "#/components/schemas/Strand" }
    Match:
      allOf:
        - { $ref: "#/components/schemas/Locus" }
        - type: object
          required: [mismatches]
          properties:
            mismatches: { $ref: "#/components/schemas/Count" }
            edits: { $ref: "#/components/schemas/Count" }
            cigar: { type: string, description: "With `max_edits`, as is `edits`. It runs along the forward strand." }
    Amplicon:
      allOf:
        - { $ref: "#/components/schemas/Locus" }
        - type: object
          required: [size, forward_mismatches, reverse_mismatches, primed_by, sequence]
          properties:
            size: { $ref: "#/components/schemas/Count" }
            forward_mismatches: { $ref: "#/components/schemas/Count" }
            reverse_mismatches: { $ref: "#/components/schemas/Count" }
            primed_by: { type: string, enum: [both, forward, reverse], description: One primer may make both ends. }
            sequence: { type: string, description: "The target's letters, from the forward primer on." }
    PairAmplicons:
      type: object
      required: [primers, count, truncated, amplicons]
      properties:
        primers: { type: string, description: The pair's id. }
        count: { $ref: "#/components/schemas/Count" }
        truncated: { type: boolean, description: There are or may be more amplicons than are listed. }
        amplicons: { type: array, items: { $ref: "#/components/schemas/Amplicon" } }
    PatternMatches:
      type: object
      required: [pattern, count, matches, truncated]
      properties:
        pattern: { type: string, description: "Its id, or else the pattern itself." }
        count: { $ref: "#/components/schemas/Count" }
        matches: { type: array, items: { $ref: "#/components/schemas/Match" } }
        truncated: { type: boolean, description: There are more matches than are listed. }
    FinalBody:
      allOf:
        - { $ref: "#/components/schemas/Body" }
        - type: object
          required: [velocity, collision_time]
          properties:
            collision_time: { type: [number, "null"], format: double, description: Null stands for infinity. }
    Energy:
      type: object
      required: [initial, final]
      properties:
        initial: { type: number, format: double }
        final: { type: number, format: double }
    TrajectorySample:
      type: object
      required: [step, time, positions]
      properties:
        step: { $ref: "#/components/schemas/Count" }
        time: { type: number, format: double }
        positions: { type: array, items: { $ref: "#/components/schemas/Vector" } }
    Simulation:
      type: object
      required: [bodies, energy, collision_time, trajectory]
      properties:
        bodies: { type: array, items: { $ref: "#/components/schemas/FinalBody" } }
        energy: { $ref: "#/components/schemas/Energy" }
        collision_time: { type: [number, "null"], format: double }
        trajectory: { type: array, items: { $ref: "#/components/schemas/TrajectorySample" } }
    AlignResult:
      allOf:
        - { $ref: "#/components/schemas/Envelope" }
        - type: object
          required: [kind, results]
          properties:
            kind: { type: string, enum: [align] }
            results: { type: array, items: { $ref: "#/components/schemas/Alignment" } }
    SearchResult:
      allOf:
        - { $ref: "#/components/schemas/Envelope" }
        - type: object
          required: [kind, results]
          properties:
            kind: { type: string, enum: [search] }
            results: { type: array, items: { $ref: "#/components/schemas/QueryHits" } }
    GapmisResult:
      allOf:
        - { $ref: "#/components/schemas/Envelope" }
        - type: object
          required: [kind, results]
          properties:
            kind: { type: string, enum: [gapmis] }
            results: { type: array, items: { $ref: "#/components/schemas/GapmisAlignment" } }
    MatchResult:
      allOf:
        - { $ref: "#/components/schemas/Envelope" }
        - type: object
          required: [kind, results]
          properties:
            kind: { type: string, enum: [match] }
            results: { type: array, items: { $ref: "#/components/schemas/PatternMatches" } }
    PcrResult:
      allOf:
        - { $ref: "#/components/schemas/Envelope" }
        - type: object
          required: [kind, results]
          properties:
            kind: { type: string, enum: [pcr] }
            results: { type: array, items: { $ref: "#/components/schemas/PairAmplicons" } }
    NbodyResult:
      allOf:
        - { $ref: "#/components/schemas/Envelope" }
        - type: object
          required: [kind, results]
          properties:
            kind: { type: string, enum: [nbody] }
            results: { $ref: "#/components/schemas/Simulation" }
    VectorAddResult:
      allOf:
        - { $ref: "#/components/schemas/Envelope" }
        - type: object
          required: [kind, results]
          properties:
            kind: { type: string, enum: [vector-add] }
            results: { $ref: "#/components/schemas/Integers" }
    Result:
      oneOf:
        - { $ref: "#/components/schemas/AlignResult" }
        - { $ref: "#/components/schemas/SearchResult" }
        - { $ref: "#/components/schemas/GapmisResult" }
        - { $ref: "#/components/schemas/MatchResult" }
        - { $ref: "#/components/schemas/PcrResult" }
        - { $ref: "#/components/schemas/NbodyResult" }
        - { $ref: "#/components/schemas/VectorAddResult" }
      discriminator:
        propertyName: kind
        mapping:
          align: "#/components/schemas/AlignResult"
          search: "#/components/schemas/SearchResult"
          gapmis: "#/components/schemas/GapmisResult"
          match: "#/components/schemas/MatchResult"
          pcr: "#/components/schemas/PcrResult"
          nbody: "#/components/schemas/NbodyResult"
          vector-add: "#/components/schemas/VectorAddResult"

    # What the server keeps.

    JobState: { type: string, enum: [queued, running, succeeded, failed, cancelled] }
    Job:
      type: object
      required: [id, kind, state, progress, created, started, finished, error, formats, warnings, request]
      properties:
        id: { type: string }
        kind: { $ref: "#/components/schemas/Kind" }
        state: { $ref: "#/components/schemas/JobState" }
        progress: { type: number, minimum: 0, maximum: 1 }
        created: { type: string, format: date-time }
        started: { type: [string, "null"], format: date-time }
        finished: { type: [string, "null"], format: date-time }
        error:
          description: Why it failed.
          oneOf: [{ $ref: "#/components/schemas/Problem" }, { type: "null" }]
        formats: { type: array, items: { $ref: "#/components/schemas/Format" }, description: The forms of its result. }
        warnings: { $ref: "#/components/schemas/Warnings" }
        request:
          type: [object, "null"]
          description: What was asked, without the inputs' letters. Null for a job that version 0.1.0 accepted.
          required: [settings, inputs]
          properties:
            settings: { type: object, additionalProperties: true, description: The other fields that were given. }
            inputs: { type: object, additionalProperties: { $ref: "#/components/schemas/JobInput" } }
    JobInput:
      type: object
      description: Sequences have `sequences`, `letters` and `first_ids`; text has `bytes`, and an array `items`.
      properties:
        dataset: { type: string }
        datasets: { type: array, items: { type: string } }
        file: { type: string }
        first_ids: { type: array, maxItems: 3, items: { type: string } }
        sequences: { $ref: "#/components/schemas/Count" }
        circular_sequences:
          { $ref: "#/components/schemas/Count", description: "Those marked circular in one file or dataset, if any." }
        letters: { $ref: "#/components/schemas/Count" }
        bytes: { $ref: "#/components/schemas/Count" }
        items: { $ref: "#/components/schemas/Count" }
    JobPage:
      type: object
      required: [jobs, next]
      properties:
        jobs: { type: array, items: { $ref: "#/components/schemas/Job" } }
        next: { type: [string, "null"], description: The next page's `cursor`; null on the last. }
        missing_nodes:
          description: In a cluster, the ids of the nodes that could not be asked, whose jobs are left out.
          type: array
          items: { type: string }
    DatasetType: { type: string, enum: [dna, protein, text] }
    Readers:
      description: Who may read a dataset besides its owner, as `all` or names of keys. To others it does not exist.
      oneOf: [{ type: string, enum: [all] }, { type: array, items: { type: string } }]
    Dataset:
      type: object
      required: [name, type, sequences, circular_sequences, letters, bytes, sha256, owner, readers, created, damaged,
                 warnings]
      properties:
        name: { $ref: "#/components/schemas/DatasetName" }
        type: { $ref: "#/components/schemas/DatasetType" }
        sequences: { $ref: "#/components/schemas/Count" }
        circular_sequences: { $ref: "#/components/schemas/Count" }
        letters: { $ref: "#/components/schemas/Count" }
        bytes: { $ref: "#/components/schemas/Count" }
        sha256: { $ref: "#/components/schemas/Sha256" }
        owner: { type: [string, "null"], description: The name of the key that stored it. }
        readers: { $ref: "#/components/schemas/Readers" }
        created: { type: string, format: date-time }
        damaged: { type: boolean }
        warnings: { $ref: "#/components/schemas/Warnings" }
    DatasetList:
      type: object
      required: [datasets]
      properties:
        datasets: { type: array, items: { $ref: "#/components/schemas/Dataset" } }
    StoredSequence:
      type: object
      required: [id, description, length, start, end, sequence]
      properties:
        id: { type: string }
        description: { type: string }
        length: { $ref: "#/components/schemas/Count" }
        start: { $ref: "#/components/schemas/Count" }
        end: { $ref: "#/components/schemas/Count" }
        sequence: { type: string }

    # The server itself.

    Health:
      type: object
      required: [status]
      properties:
        status: { type: string, enum: [ok] }
    Device:
      type: object
      required: [index, name, platform, driver, type, kernel_family, instructions, compute_units, memory_bytes,
                 double_precision, workers, health, failed_kinds, warming, error, shards, failures, cells, busy_seconds]
      properties:
        index: { type: integer, minimum: 0, description: As in --list-devices. }
        name: { type: string }
        platform: { type: string }
        driver: { type: string }
        type: { type: string, enum: [cpu, gpu] }
        kernel_family: { type: string, enum: [cpu, gpu] }
        instructions: { type: string, description: "What its kernels use: avx512, avx2, dpx, ptx or portable." }
        compute_units: { $ref: "#/components/schemas/Count" }
        memory_bytes: { $ref: "#/components/schemas/Count" }
        double_precision: { type: boolean }
        workers: { $ref: "#/components/schemas/Count" }
        health: { type: string, enum: [testing, ready, failed] }
        failed_kinds:
          type: array
          items: { type: string }
          description: Kinds of job that failed their self-test on this device, which goes on running the others.
        warming: { type: boolean, description: Some kernels are still to be compiled. }
        error: { type: [string, "null"], description: "Its latest failure, kept after it recovers." }
        shards: { $ref: "#/components/schemas/Count" }
        failures: { $ref: "#/components/schemas/Count" }
        cells: { type: number, format: double, minimum: 0 }
        busy_seconds: { type: number, format: double, minimum: 0 }
    DeviceList:
      type: object
      required: [devices]
      properties:
        devices: { type: array, items: { $ref: "#/components/schemas/Device" } }
    Matrix:
      type: object
      required: [name, alphabet, letters, scores]
      properties:
        name: { type: string }
        alphabet: { $ref: "#/components/schemas/Alphabet" }
        letters: { type: string }
        scores: { type: array, items: { type: array, items: { type: number } }, description: A row for each letter. }
    Preset:
      type: object
      required: [name, protein, dna]
      properties:
        name: { type: string }
        protein: { $ref: "#/components/schemas/Scoring" }
        dna: { $ref: "#/components/schemas/Scoring" }
    Catalogue:
      type: object
      required: [matrices, presets]
      properties:
        matrices: { type: array, items: { $ref: "#/components/schemas/Matrix" } }
        presets: { type: array, items: { $ref: "#/components/schemas/Preset" } }
    Limits:
      type: object
      description: Each is set by the flag of the same name, with dashes.
      properties:
        max_json_bytes: { type: integer, format: int64, description: Bytes in a JSON body. }
        max_json_values: { type: integer, format: int64, description: Values in a JSON body. }
        max_json_depth: { type: integer, format: int64, description: Nesting of a JSON body. }
        max_multipart_bytes:
          type: integer
          format: int64
          description: Bytes in a multipart body, after unzipping.
        max_dataset_bytes: { type: integer, format: int64, description: "Bytes in a dataset, unzipped and as stored." }
        max_bytes_per_key: { type: integer, format: int64, description: Bytes of one key's datasets and jobs on disk. }
        max_query_length: { type: integer, format: int64, description: Letters in an aligned query. }
        max_target_length: { type: integer, format: int64, description: Letters in an aligned target. }
        max_pattern_length: { type: integer, format: int64, description: Letters in a pattern. }
        max_patterns: { type: integer, format: int64, description: Patterns in a job. }
        max_top: { type: integer, format: int64, description: Hits a search returns for one query. }
        max_result_rows: { type: integer, format: int64, description: Rows in a result. }
        max_cells: { type: integer, format: int64, description: Cells in a job. }
        max_waiting_jobs: { type: integer, format: int64, description: Jobs admitted and not yet finished. }
        max_job_memory: { type: integer, format: int64, description: Bytes held by admitted jobs. }
        max_request_seconds: { type: integer, format: int64, description: Seconds a direct request may take. }
        max_connections: { type: integer, format: int64, description: Open connections. }
        max_stall_seconds:
          type: integer
          format: int64
          description: Seconds a client may stay silent, or take over a request's headers.
        min_client_rate: { type: integer, format: int64, description: Bytes a second at which a client must send or read. }
        max_job_age_seconds: { type: integer, format: int64, description: Seconds a finished job is kept. }
        max_device_memory:
          type: integer
          format: int64
          description: Bytes of datasets kept on each device; 0 stands for half of its memory.
        max_pinned_memory: { type: integer, format: int64, description: Bytes of larger datasets kept ready to send. }
    Info:
      type: object
      required: [name, version, key_name, kinds, threads, limits]
      properties:
        name: { type: string }
        version: { type: string }
        key_name: { type: [string, "null"], description: The name of the caller's API key; null without keys. }
        kinds: { type: array, items: { $ref: "#/components/schemas/Kind" } }
        threads: { type: integer, minimum: 1 }
        limits: { $ref: "#/components/schemas/Limits" }
    Node:
      type: object
      required: [id, url, version, compatible, present]
      properties:
        id: { type: string }
        url: { type: string }
        version: { type: string }
        compatible: { type: boolean, description: It can share work with this node. }
        present: { type: boolean, description: It was heard from within its lease. }
    Cluster:
      type: object
      required: [broker, node, nodes]
      properties:
        broker: { type: string, enum: [connected, unreachable, none] }
        node: { type: string, description: This node's id. }
        nodes: { type: array, items: { $ref: "#/components/schemas/Node" } }
