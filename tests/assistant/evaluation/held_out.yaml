# Jobs in which the analyser leaves gaps, each with all its true table and value edges. The answers are model-labelled.
# They were written without sight of the prompts or the checks. docs/figures.md says what was mended after the first run.
# `truth` gives each written dataset its sources, and each column its source columns. Columns that only filter, join,
# group or order are not sources. In the last three jobs the code does not tell, so the right answer is no column edge.

tables:
  ins.claims: claim_no, policy_no, loss_date, reported_date, paid_amt, reserve_amt, adjuster_notes, claim_state
  ins.policies: policy_no, holder_name, annual_premium, postcode, inception_date, broker_code
  care.encounters: encounter_id, mrn, icd9_code, admitted_ts, discharged_ts, ward, clinician_note
  care.labs: specimen_id, mrn, analyte, result_value, result_unit, drawn_ts
  fleet.trips: trip_id, vehicle_id, start_lat, start_lon, end_lat, end_lon, fuel_litres, driver_id
  fleet.depots: depot_code, depot_name, latitude, longitude, bays
  telco.calls: call_id, caller_msisdn, callee_msisdn, duration_s, cell_id, started_ts
  telco.subscribers: subscriber_id, msisdn, tenure_months, monthly_fee, complaints, plan_code, churned
  grid.meter_reads: meter_serial, read_ts, kwh, voltage, quality_flag
  grid.meters: meter_serial, tariff_code, feeder, installed_on
  edu.enrolments: student_no, course_code, exam_mark, coursework_mark, absences, term
  media.plays: viewer_id, title_id, watched_pct, device_ua, client_ip, played_ts
  media.reviews: review_id, title_id, headline, body_text, stars, author_handle
  fin.invoices: invoice_no, supplier_id, gross, tax, due_on, cost_centre
  fin.remittances: remit_id, invoice_ref, paid_sum, paid_on, bank_ref
  fin.trades: trade_id, isin, notional, price, side, trader, executed_ts
  crm.leads: lead_id, company, street, town, zip, work_email, tel, lead_source
  plant.batches: batch_no, line_id, good_units, scrap_units, run_minutes, operator_badge
  air.bookings: pnr, passenger, passport_no, origin, destination, fare, taxes, cabin
  farm.plots: plot_ref, boundary_wkt, crop, harvest_tonnes, grower
  dw.supplier_balance: vendor, owed, next_due
  dw.line_yield: production_line, yield_ratio, hours_run
  dw.lead_archive: lead_id, company, work_email, lead_source
  dw.claim_risk: ref, risk_a, risk_b
  dw.route_revenue: route, takings, travellers

jobs:
  claim_reserving:
    code: |
      from pyspark.sql import functions as F
      from actuaria.frames import add_lag_days, add_total

      claims = spark.table("ins.claims").where(F.col("claim_state") != "VOID")
      claims = add_lag_days(claims, start="loss_date", end="reported_date", output="notification_delay")
      claims = add_total(claims, columns=["paid_amt", "reserve_amt"], output="incurred")
      claims.select(F.col("claim_no").alias("claim_ref"), "notification_delay", "incurred").write.mode(
          "overwrite"
      ).saveAsTable("out.reserving")
    truth:
      out.reserving:
        from: [ins.claims]
        claim_ref: [claim_no]
        notification_delay: [loss_date, reported_date]
        incurred: [paid_amt, reserve_amt]

  research_extract:
    code: |
      from pyspark.sql import functions as F
      from trust_common import coding, deid

      # The ethics board does not allow clinician_note to leave the trust.
      stays = spark.table("care.encounters").filter(F.col("ward") != "PSYCH")
      extract = stays.select(
          deid.token(F.col("mrn"), domain="ward").alias("subject_key"),
          coding.icd9_to_icd10(F.col("icd9_code")).alias("diagnosis"),
          coding.midnights_between(F.col("admitted_ts"), F.col("discharged_ts")).alias("bed_nights"),
      )
      extract.write.mode("append").saveAsTable("out.research_stays")
    truth:
      out.research_stays:
        {from: [care.encounters], subject_key: [mrn], diagnosis: [icd9_code], bed_nights: [admitted_ts, discharged_ts]}

  lab_gate:
    code: |
      from platform_dq import gate

      labs = spark.table("care.labs").select("specimen_id", "analyte", "result_value", "drawn_ts")
      # Raises if a check fails, and otherwise returns the frame as it was given.
      checked = gate.assert_valid(labs, not_null=["specimen_id"], fresh_by="drawn_ts", max_age_hours=26)
      checked.write.mode("overwrite").saveAsTable("out.labs_checked")
    truth:
      out.labs_checked:
        {from: [care.labs], specimen_id: [specimen_id], analyte: [analyte], result_value: [result_value], drawn_ts: [drawn_ts]}

  trip_geography:
    code: |
      import h3_pyspark
      from pyspark.sql import functions as F
      from sedona.sql import st_constructors as stc, st_functions as stf

      trips = spark.table("fleet.trips").filter("fuel_litres > 0")
      pickup = stc.ST_Point("start_lon", "start_lat")
      dropoff = stc.ST_Point("end_lon", "end_lat")
      shaped = trips.withColumn("crow_metres", stf.ST_DistanceSphere(pickup, dropoff))
      shaped = shaped.withColumn("arrival_hex", h3_pyspark.geo_to_h3("end_lat", "end_lon", F.lit(8)))
      shaped.select("trip_id", "crow_metres", "arrival_hex").write.saveAsTable("out.trip_geo")
    truth:
      out.trip_geo:
        from: [fleet.trips]
        trip_id: [trip_id]
        crow_metres: [start_lat, start_lon, end_lat, end_lon]
        arrival_hex: [end_lat, end_lon]

  call_influence:
    code: |
      from graphframes import GraphFrame
      from pyspark.sql import functions as F

      calls = spark.table("telco.calls").filter(F.col("duration_s") > 5)
      links = calls.select(F.col("caller_msisdn").alias("src"), F.col("callee_msisdn").alias("dst"))
      people = spark.table("telco.subscribers").select(F.col("msisdn").alias("id"), "plan_code", "monthly_fee")
      ranked = GraphFrame(people, links).pageRank(resetProbability=0.15, maxIter=10).vertices
      ranked.select(
          F.col("id").alias("line_number"), F.col("plan_code").alias("plan"), F.col("pagerank").alias("influence")
      ).write.saveAsTable("out.influencers")
    truth:
      out.influencers:
        from: [telco.calls, telco.subscribers]
        line_number: [msisdn]
        plan: [plan_code]
        influence: [caller_msisdn, callee_msisdn]

  subscriber_outliers:
    code: |
      from pyspark.sql import functions as F
      from synapse.ml.isolationforest import IsolationForest
      from pyspark.ml.feature import VectorAssembler

      base = spark.table("telco.subscribers").filter(~F.col("churned"))
      inputs = ["tenure_months", "monthly_fee", "complaints"]
      vectors = VectorAssembler(inputCols=inputs, outputCol="fv").transform(base)
      forest = IsolationForest(featuresCol="fv", scoreCol="oddness", numEstimators=200)
      scored = forest.fit(vectors).transform(vectors)
      scored.select(F.col("subscriber_id").alias("account"), "oddness").write.saveAsTable("out.odd_accounts")
    truth:
      out.odd_accounts:
        {from: [telco.subscribers], account: [subscriber_id], oddness: [tenure_months, monthly_fee, complaints]}

  review_language:
    code: |
      from pyspark.sql import functions as F
      from sparknlp.annotator import LanguageDetectorDL
      from sparknlp.base import DocumentAssembler

      reviews = spark.table("media.reviews").where("headline IS NOT NULL")
      documents = DocumentAssembler().setInputCol("body_text").setOutputCol("doc").transform(reviews)
      detector = LanguageDetectorDL.pretrained("ld_wiki_tatoeba_cnn_21", "xx").setInputCols(["doc"]).setOutputCol("lang")
      detector.transform(documents).select(
          "review_id", F.col("stars").alias("rating"), F.col("lang.result")[0].alias("written_in")
      ).write.mode("overwrite").saveAsTable("out.review_languages")
    truth:
      out.review_languages: {from: [media.reviews], review_id: [review_id], rating: [stars], written_in: [body_text]}

  invoice_matching:
    code: |
      import pandas as pd

      def settle(bills, receipts):
          billed = bills["gross"].sum()
          return pd.DataFrame({
              "document": [bills["invoice_no"].iloc[0]],
              "outstanding": [billed - receipts["paid_sum"].sum()],
              "last_payment": [receipts["paid_on"].max()],
          })

      invoices = spark.table("fin.invoices").groupBy("invoice_no")
      remittances = spark.table("fin.remittances").groupBy("invoice_ref")
      invoices.cogroup(remittances).applyInPandas(
          settle, "document string, outstanding double, last_payment date"
      ).write.saveAsTable("out.open_items")
    truth:
      out.open_items:
        {from: [fin.invoices, fin.remittances], document: [invoice_no], outstanding: [gross, paid_sum], last_payment: [paid_on]}

  meter_usage_join:
    code: |
      reads = spark.table("grid.meter_reads").rdd.filter(lambda r: r.quality_flag == "A")
      usage = reads.map(lambda r: (r.meter_serial, r.kwh)).reduceByKey(lambda a, b: a + b)
      meters = spark.table("grid.meters").rdd.map(lambda m: (m.meter_serial, (m.tariff_code, m.feeder)))

      def flatten(item):
          serial, (energy, details) = item
          return serial, energy or 0.0, details[1] if details else None

      both = usage.fullOuterJoin(meters).map(flatten)
      spark.createDataFrame(both, ["asset", "consumption", "circuit"]).write.saveAsTable("out.meter_usage")
    truth:
      out.meter_usage:
        from: [grid.meter_reads, grid.meters]
        asset: [grid.meter_reads.meter_serial, grid.meters.meter_serial]
        consumption: [kwh]
        circuit: [feeder]

  depot_distances:
    code: |
      import math

      trips = spark.table("fleet.trips").rdd
      depots = spark.table("fleet.depots").rdd.filter(lambda d: d.bays > 0)

      def measure(pair):
          trip, depot = pair
          return trip.vehicle_id, depot.depot_name, math.hypot(trip.end_lat - depot.latitude, trip.end_lon - depot.longitude)

      trips.cartesian(depots).map(measure).toDF(["van", "yard", "degrees_away"]).write.saveAsTable("out.depot_options")
    truth:
      out.depot_options:
        from: [fleet.trips, fleet.depots]
        van: [vehicle_id]
        yard: [depot_name]
        degrees_away: [end_lat, end_lon, latitude, longitude]

  supplier_balance:
    code: |
      # Ported from Teradata. The shim on the cluster rewrites the statement before Spark sees it.
      spark.sql("""
          LOCKING ROW FOR ACCESS
          INS INTO dw.supplier_balance (vendor, owed, next_due)
          SEL supplier_id, SUM(gross + tax) (DECIMAL(18,2)), MIN(due_on) (FORMAT 'YYYY-MM-DD')
          FROM fin.invoices
          WHERE cost_centre NE 'INTERCO'
          GROUP BY 1
      """)
    truth:
      dw.supplier_balance: {from: [fin.invoices], vendor: [supplier_id], owed: [gross, tax], next_due: [due_on]}

  line_yield:
    code: |
      spark.sql("""
          INSERT OVERWRITE TABLE dw.line_yield
          SELECT b.line_id AS production_line,
                 SUM(b.good_units) / SUM(b.good_units + b.scrap_units) AS yield_ratio,
                 -- COUNT(DISTINCT b.operator_badge) AS crew,
                 SUM(b.run_minutes) / 60 AS hours_run
          FROM plant.batches b
          <#if skip_trials> WHERE b.batch_no NOT LIKE 'T%' </#if>
          GROUP BY b.line_id
      """)
    truth:
      dw.line_yield:
        {from: [plant.batches], production_line: [line_id], yield_ratio: [good_units, scrap_units], hours_run: [run_minutes]}

  route_revenue:
    code: |
      query = """
          INSERT INTO dw.route_revenue
          SELECT concat(origin, '-', destination) AS route,
                 sum(fare + taxes AS takings,
                 count(DISTINCT passport_no) AS travellers
          FROM air.bookings
          WHERE cabin <> 'CREW'
          GROUP BY origin, destination
      """
      spark.sql(query)
    truth:
      dw.route_revenue:
        {from: [air.bookings], route: [origin, destination], takings: [fare, taxes], travellers: [passport_no]}

  grade_rules:
    code: |
      import importlib

      rules = importlib.import_module("registrar_rules.y2026")
      # (output column, name of the rule, the columns that it is given)
      PLAN = [
          ("final_grade", "weighted_grade", ["exam_mark", "coursework_mark"]),
          ("attendance_band", "band", ["absences"]),
          ("faculty", "faculty_of", ["course_code"]),
      ]
      frame = spark.table("edu.enrolments").filter("term = '2026A'")
      derived = [getattr(rules, rule)(*[frame[c] for c in inputs]).alias(name) for name, rule, inputs in PLAN]
      frame.select(frame.student_no.alias("learner"), *derived).write.saveAsTable("out.grades")
    truth:
      out.grades:
        from: [edu.enrolments]
        learner: [student_no]
        final_grade: [exam_mark, coursework_mark]
        attendance_band: [absences]
        faculty: [course_code]

  desk_statistics:
    code: |
      from pyspark.sql import functions as F
      from risklib import aggregates

      STATISTIC = "winsorised_mean"
      summarise = getattr(aggregates, STATISTIC)
      trades = spark.table("fin.trades").where(F.col("side") == "BUY")
      trades.groupBy(F.col("trader").alias("dealer")).agg(
          summarise(F.col("notional")).alias("typical_size"),
          summarise(F.col("notional") * F.col("price")).alias("typical_consideration"),
      ).write.saveAsTable("out.desk_stats")
    truth:
      out.desk_stats:
        {from: [fin.trades], dealer: [trader], typical_size: [notional], typical_consideration: [notional, price]}

  lead_addresses:
    code: |
      from addressvendor.spark import Cleanser

      leads = spark.table("crm.leads")
      cleanser = Cleanser(country="US", licence_secret="vendor/address")
      leads = cleanser.single_line(leads, parts=("street", "town", "zip"), into="postal_address")
      leads = cleanser.e164(leads, column="tel", into="dial_string")
      # leads = cleanser.verify_mailbox(leads, column="work_email", into="reachable")
      leads.selectExpr("lead_id AS prospect", "postal_address", "dial_string").write.saveAsTable("out.mailing")
    truth:
      out.mailing: {from: [crm.leads], prospect: [lead_id], postal_address: [street, town, zip], dial_string: [tel]}

  lead_archive:
    code: |
      from corp_etl.tuning import rebalance
      from corp_etl.rows import keep_latest

      leads = spark.table("crm.leads").drop("street", "town", "zip", "tel")
      leads = keep_latest(leads, per="work_email", order_by="lead_id")
      leads = rebalance(leads, target_file_mb=256)
      leads.write.mode("append").saveAsTable("dw.lead_archive")
    truth:
      dw.lead_archive:
        {from: [crm.leads], lead_id: [lead_id], company: [company], work_email: [work_email], lead_source: [lead_source]}

  play_context:
    code: |
      from streamco.enrich import add_browser_family, add_geoip_country

      plays = spark.table("media.plays")
      plays = add_geoip_country(plays)  # looks client_ip up in MaxMind and adds market
      plays = add_browser_family(plays)  # parses the user agent string and adds browser
      plays.select("title_id", "market", "browser", plays["watched_pct"].alias("completion")).write.saveAsTable(
          "out.play_context"
      )
    truth:
      out.play_context:
        {from: [media.plays], title_id: [title_id], market: [client_ip], browser: [device_ua], completion: [watched_pct]}

  plot_productivity:
    code: |
      import geopandas as gpd

      plots = spark.table("farm.plots").filter("crop <> 'fallow'").toPandas()
      shapes = gpd.GeoDataFrame(plots, geometry=gpd.GeoSeries.from_wkt(plots["boundary_wkt"]), crs=4326).to_crs(3035)
      shapes["hectares"] = shapes.geometry.area / 10_000
      shapes["tonnes_per_ha"] = shapes["harvest_tonnes"] / shapes["hectares"]
      result = shapes[["plot_ref", "hectares", "tonnes_per_ha"]].rename(columns={"plot_ref": "parcel"})
      spark.createDataFrame(result).write.saveAsTable("out.productivity")
    truth:
      out.productivity:
        {from: [farm.plots], parcel: [plot_ref], hectares: [boundary_wkt], tonnes_per_ha: [harvest_tonnes, boundary_wkt]}

  loss_ratios:
    code: |
      from pyspark.sql import functions as F
      from underwriting_core import joins, ratios

      claims, policies = spark.table("ins.claims"), spark.table("ins.policies")
      book = joins.skew_safe_inner(claims, policies, on="policy_no", salt_buckets=32)
      book = ratios.divide(book, numerator="paid_amt", denominator="annual_premium", result="loss_ratio")
      book.select("claim_no", F.col("broker_code").alias("intermediary"), "loss_ratio").write.saveAsTable("out.loss_ratios")
    truth:
      out.loss_ratios:
        {from: [ins.claims, ins.policies], claim_no: [claim_no], intermediary: [broker_code], loss_ratio: [paid_amt, annual_premium]}

  hourly_load:
    code: |
      from pyspark.sql import functions as F
      from tempo import TSDF

      reads = spark.table("grid.meter_reads").where("quality_flag = 'A'")
      series = TSDF(reads, ts_col="read_ts", partition_cols=["meter_serial"])
      hourly = series.resample(freq="1 hour", func="mean", metricCols=["kwh", "voltage"]).df
      hourly.select(
          F.col("meter_serial").alias("meter"), F.col("read_ts").alias("hour_start"), F.col("kwh").alias("mean_load")
      ).write.saveAsTable("out.hourly_load")
    truth:
      out.hourly_load: {from: [grid.meter_reads], meter: [meter_serial], hour_start: [read_ts], mean_load: [kwh]}

  manifest_feed:
    code: |
      from airline_glue.transforms import MapAndMask

      bookings = spark.table("air.bookings")
      feed = MapAndMask.apply(
          frame=bookings,
          keep={"pnr": "locator", "passenger": "traveller", "passport_no": "document_hash", "destination": "arrives_at"},
          sha256=["passport_no"],
          drop_others=True,
          skip_when="cabin = 'CREW'",
      )
      feed.write.mode("overwrite").saveAsTable("out.border_feed")
    truth:
      out.border_feed:
        {from: [air.bookings], locator: [pnr], traveller: [passenger], document_hash: [passport_no], arrives_at: [destination]}

  lab_units_scala:
    language: scala
    code: |
      import org.apache.spark.sql.SparkSession
      import org.apache.spark.sql.functions._
      import org.hospital.terminology.{Loinc, Ucum}

      object LabUnits {
        def main(args: Array[String]): Unit = {
          val spark = SparkSession.builder().getOrCreate()
          val labs = spark.table("care.labs").filter(col("mrn").isNotNull)
          val coded = Loinc.withCode(labs, nameColumn = "analyte", output = "loinc")
          val converted = Ucum.withSiValue(coded, valueColumn = "result_value", unitColumn = "result_unit", output = "si_value")
          converted.select(col("specimen_id").as("sample"), col("loinc"), col("si_value")).write.saveAsTable("out.labs_si")
        }
      }
    truth:
      out.labs_si: {from: [care.labs], sample: [specimen_id], loinc: [analyte], si_value: [result_value, result_unit]}

  claim_scoring:
    code: |
      from fraudvendor import Engine

      claims = spark.table("ins.claims")
      Engine(profile="motor-v7").run(claims).select("ref", "risk_a", "risk_b").write.insertInto("dw.claim_risk")
    truth:
      dw.claim_risk: {from: [ins.claims]}

  regulator_return:
    code: |
      from regtech import templates

      # Compliance keeps the field definitions, and changes them with each release of the template.
      template = templates.latest("R-14")
      trades = spark.table("fin.trades")
      template.fill(trades).select("field_01", "field_02", "field_03").write.saveAsTable("out.regulator_return")
    truth:
      out.regulator_return: {from: [fin.trades]}

  student_indicators:
    code: |
      from insight_suite import pipelines

      enrolments = spark.table("edu.enrolments")
      result = pipelines.load("current").apply(enrolments)
      result.select("cohort", "indicator", "tier").write.mode("overwrite").saveAsTable("out.student_indicators")
    truth:
      out.student_indicators: {from: [edu.enrolments]}
