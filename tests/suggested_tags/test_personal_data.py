import pytest

from lineage.suggested_tags.personal_data import ENOUGH, Described, clues_in_table, combined


def suggested(table, *columns):
    """Each column is `name`, `name:type` or `name:type:comment`. Gives the category of those that are suggested."""
    found = {}
    for column, field, clue in clues_in_table(table, [Described(*one.split(":", 2)) for one in columns]):
        found.setdefault(f"{column}.{field}".rstrip("."), []).append(clue)
    enough = {name: clues for name, clues in found.items() if combined(one.confidence for one in clues) >= ENOUGH}
    return {name: clues[0].category for name, clues in enough.items()}


TELLING = {
    "email": "email EMail e_mail e-mail emailAddress cust_email_addr workemail2 courriel correo_electronico email_hash",
    "name": "first_name FirstName lname SURNAME billingFirstName customer_name cust_nm vorname prénom nom_client "
    "apellido_paterno achternaam store_manager_name full_name",
    "phone": "phone tel tel_no mobile_number homephone telefono_cliente Telefonnummer msisdn num_tel c_phone",
    "address": "address address_line_1 addr1 street zip zipcode ship_zip postal_code Straße plz code_postal "
    "billing_city indirizzo",
    "birth": "dob date_of_birth birthdate birth_dt birth_date Geburtsdatum date_de_naissance customer_age",
    "government_id": "ssn ssn_last4 social_security_number passport_no national_id codice_fiscale nhs_number bsn",
    "financial": "iban card_number cc_num credit_card bank_account_no annual_salary",
    "online_id": "ip client_ip ipaddress sourceIpAddress remote_addr ipv4 username user_name device_id",
    "credential": "password password_hash",
    "demographic": "gender sexe ethnicity marital_status",
}
HARMLESS = """
    product_name productname file_name table_name company_name customer_company_name name email_sent_count emails_opened
    is_phone_verified isphoneverified has_email email_verified email_opt_in email_domain email_template_id num_emails
    phone_type phone_model microphone iphone ship ship_date shipping_cost tip description membership relationship gzip
    zip_file hotel hostel mileage average_age age_group page message usage storage postage address_id address_type
    store_address warehouse_zip server_ip password_changed_at customer_id user_id city country mobile_app_version
    is_mobile username_length essex company_phone ship_name campaign_name user_agent customer_segment_name birth_rate
    labelname firmname jobdate
"""


@pytest.mark.parametrize("category", TELLING)
def test_telling_names(category):
    found = {name: suggested("raw.t1", name.lower()).get(name.lower()) for name in TELLING[category].split()}
    assert {name: one for name, one in found.items() if one != category} == {}


def test_names_that_only_look_telling():
    assert [name for name in HARMLESS.split() if suggested("raw.t1", name)] == []


def test_the_table_says_whose_data_it_is():
    columns = "name", "city", "phone", "latitude"
    for table in ("crm.dim_customers_v2", "s3://lake/kunden/day=1", "postgres://host:5432/hr.public.employee"):
        assert suggested(table, *columns).keys() == set(columns)
    assert suggested("shop.stores", *columns) == suggested("shop.customer_companies", *columns) == {}
    assert suggested("crm.customers", "last_login", "month_name", "segment_name", "account_age") == {}
    assert suggested("raw.t1", *columns).keys() == {"phone"}
    assert suggested("raw.t1", "name", "dob").keys() == {"name", "dob"}
    assert suggested("raw.orders", "name", "customer_email").keys() == {"customer_email"}


def test_the_type_can_rule_a_name_out():
    columns = "email:boolean", "emails:bigint", "phone:timestamp", "mobile:bigint", "born:date", "peer:inet"
    assert suggested("raw.t1", *columns) == {"mobile": "phone", "born": "birth", "peer": "online_id"}


def test_fields_are_judged_within_their_struct():
    kind = "struct<buyer:struct<name:string,vip:boolean>,items:array<struct<name:string>>,home:struct<ZipCode:int>>"
    found = {field for _, field, clue in clues_in_table("raw.t1", [Described("o", kind)]) if clue.confidence >= ENOUGH}
    assert found == {"buyer.name", "home.zipcode"}


@pytest.mark.parametrize(
    ("comment", "category"),
    [
        ("Customer's e-mail address, as typed", "email"),
        ("The date of birth of the policy holder", "birth"),
        ("Telefonnummer des Kunden", "phone"),
        ("Name of the customer", "name"),
        ("Free text. May contain PII.", "other"),
        ("Contains no PII", None),
        ("pii=false", None),
        ("Name of the product", None),
        ("Number of emails", None),
        ("Whether the phone number is verified", None),
        ("Order total, as shown in the email", None),
    ],
)
def test_comments(comment, category):
    assert suggested("raw.t1", f"c7:string:{comment}").get("c7") == category
